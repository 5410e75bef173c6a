import { createExecutionContext, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, vi } from "vitest";
import { Stillholds } from "#client/index.ts";
import worker from "#worker/index.ts";
import { lineageStore } from "../lineage-store.ts";

export const ADMIN_KEY = env.STILLHOLDS_ADMIN_KEY;

export const send = async (request, bindings = env) =>
  worker.fetch(request, bindings, createExecutionContext());

/** One request to the Worker. Text and bytes go as they are, anything else as JSON. */
export async function api(
  method,
  path,
  body = undefined,
  { key = ADMIN_KEY, headers = {}, bindings = env } = {},
) {
  const raw =
    typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream;
  const request = new Request(`https://stillholds.test${path}`, {
    method,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
    body: raw || body === undefined ? body : JSON.stringify(body),
  });
  const response = await send(request, bindings);
  const text = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    body: text ? JSON.parse(text) : undefined,
  };
}

/** The SDK, running inside workerd against the Worker. */
export const sdk = (key = ADMIN_KEY, options = {}) =>
  new Stillholds({
    url: "https://stillholds.test",
    key,
    timeoutMs: 60_000,
    fetch: (url, init) => send(new Request(url, init)),
    ...options,
  });

export async function ok(pending) {
  const { status, body } = await pending;
  expect(status, JSON.stringify(body)).toBe(200);
  return body;
}

export const newKey = async (scopes, more = {}) =>
  (await ok(api("POST", "/v1/keys", { name: "test", scopes, ...more }))).key;

/** Moves the clock of the Worker and of every object, which share this isolate, until the test ends. */
export function advanceClock(ms) {
  const before = vi.isMockFunction(Date.now)
    ? vi.mocked(Date.now).getMockImplementation()
    : Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => before() + ms);
  onTestFinished(() => spy.mockRestore());
}

export const EFFECT = { effect: { deploy: "v1" }, target: "production", operation: "deploy" };

/** A lineage that no other test uses, with short ways to call it. */
export function newLineage(name = `test-${crypto.randomUUID()}`) {
  const base = `/v1/lineages/${name}`;
  const generations = new Map();
  const stub = () => env.LINEAGE.get(env.LINEAGE.idFromName(name));
  const lineage = {
    name,
    base,
    stub,
    get: (path, options) => api("GET", base + path, undefined, options),
    put: (path, body, options) => api("PUT", base + path, body, options),
    post: (path, body = {}, options) => api("POST", base + path, body, options),
    /** Writes a fact at its current generation. The value defaults to the version. */
    async observe(key, version, more = {}) {
      const content = version === undefined ? {} : { version, value: version };
      const answer = await ok(
        lineage.post("/observations", {
          key,
          ...content,
          expectedGeneration: generations.get(key),
          ...more,
        }),
      );
      generations.set(key, answer.observation.generation);
      return answer;
    },
    /** A key pins that fact as last written here, and an artifact pins that revision. */
    pin(on) {
      if (typeof on === "string") return { key: on, generation: generations.get(on) };
      return on.id ? { artifact: on.id, revision: on.revision } : on;
    },
    draft: (id, on = [], more = {}) => ({
      id,
      kind: "plan",
      payload: { id },
      dependencies: on.map(lineage.pin),
      ...more,
    }),
    publish: async (id, on, more) =>
      (await ok(lineage.post("/artifacts", lineage.draft(id, on, more)))).artifact,
    read: async ({ id, revision }) =>
      (await ok(lineage.get(`/artifacts/${encodeURIComponent(id)}/${revision}`))).artifact,
    statusOf: async (artifact) => (await lineage.read(artifact)).status,
    terms: ({ id, revision }, more = {}) => ({ artifact: { id, revision }, ...EFFECT, ...more }),
    lease: async (artifact, more) =>
      (await ok(lineage.post("/leases", lineage.terms(artifact, more)))).lease,
    gate: (lease, more = {}, options) =>
      lineage.post(`/leases/${lease.id}/gate`, { effect: EFFECT.effect, ...more }, options),
    gateOnce: (artifact, more, options) =>
      lineage.post("/gate", lineage.terms(artifact, more), options),
    history: () => Array.fromAsync(sdk().lineage(name).history()),
    sql: (text, ...values) =>
      runInDurableObject(stub(), (_, state) =>
        lineageStore(state.storage)
          .exec(text, ...values)
          .toArray(),
      ),
    /** Ends the object as a crash would. Only what it had stored is left. */
    abort: () =>
      runInDurableObject(stub(), (_, state) => state.abort("aborted by the test")).catch(() => {}),
  };
  return lineage;
}

/** A lineage with the fact `policy` at v1 and a fresh plan on it. */
export async function withPlan(more = {}) {
  const lineage = newLineage();
  await lineage.observe("policy", "v1");
  return { lineage, plan: await lineage.publish("plan", ["policy"], more) };
}

/** "allowed", or the code of a denial or a refusal. */
export async function verdict(pending) {
  const { status, body } = await pending;
  if (body.allowed === true) return status === 200 ? "allowed" : `allowed with ${status}`;
  expect(status).toBeGreaterThanOrEqual(400);
  return body.code;
}
