import { existsSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { inPool } from "#shared/pool.ts";
import { run, tempFolder } from "#test/support/cli.ts";
import { observationAt, standard } from "#test/support/senders.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

const ACTION = { effect: { cents: 5 }, target: "shop", operation: "refund" };
const names = (count) => Array.from({ length: count }, (_, index) => `order-${index}`);
const storesIn = (data) =>
  readdirSync(join(data, "do"), { recursive: true }).filter((name) => /\w{64}\.sqlite/.test(name));

async function started(options) {
  const service = await startService(options);
  onTestFinished(() => service.stop());
  async function send(method, path, { body, headers } = {}) {
    const response = await fetch(service.url + path, {
      method,
      headers: headers ?? { authorization: `Bearer ${ADMIN_KEY}` },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    return { ...(await response.json()), status: response.status };
  }
  return { ...service, send };
}

test("a name that does not exist leaves no file, whatever the route", async () => {
  const { data, send, stillholds, output } = await started();
  const before = storesIn(data);

  const { paths } = await send("GET", "/openapi.json");
  const named = Object.keys(paths).filter((path) => /\{(lineage|source)\}/.test(path));
  for (const [index, path] of named.filter((path) => paths[path].get).entries()) {
    const { status } = await send("GET", path.replace(/\{\w+\}/g, `unknown-${index}`));
    expect([400, 404], path).toContain(status);
  }
  const plan = { id: "plan", kind: "plan", payload: null };
  const forged = standard(`whsec_${"c2ln".repeat(8)}`, observationAt(Date.now(), "v1"));
  const answers = await Promise.all([
    send("POST", "/v1/webhooks/a", forged),
    send("POST", "/v1/webhooks/b", { headers: {}, body: "x".repeat(300_000) }),
    send("POST", "/v1/sources/c/read", { body: { keys: ["limit"] } }),
    send("POST", "/v1/lineages/d/gate", {
      body: { artifact: { id: "a", revision: 1 }, ...ACTION },
    }),
    // These two could make their lineage, and are refused only by what is inside it.
    ...[{}, { source: "e" }].map((home, index) =>
      send("POST", `/v1/lineages/f${index}/artifacts`, {
        body: { ...plan, dependencies: [{ ...home, key: "limit", generation: 1 }] },
      }),
    ),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 404, 404, 422, 422]);
  expect(storesIn(data)).toEqual(before);

  // A stranger cannot tell from the answer which sources exist.
  await stillholds.source("a").put({ kind: "push" });
  expect(await send("POST", "/v1/webhooks/a", forged)).toEqual(answers[0]);
  expect(output()).not.toMatch(/error|exception/i);
});

test("what was just made is found, among refusals for the same name and after a kill", async () => {
  const data = tempFolder();
  const first = await started({ data });
  const refused = {
    id: "a",
    kind: "a",
    payload: null,
    dependencies: [{ key: "x", generation: 1 }],
  };
  const refuse = (name) => first.send("POST", `/v1/lineages/${name}/artifacts`, { body: refused });
  await inPool(names(20), 4, async (name) => {
    const { facts } = first.stillholds.lineage(name);
    const set = () => sleep(Math.random() * 20).then(() => facts.set("kept", { value: name }));
    await Promise.all([refuse(name), set(), refuse(name)]);
    expect((await facts.get("kept")).value).toBe(name);
  });
  const { webhookSecret } = await first.stillholds.source("policy").put({ kind: "push" });
  await first.stop("SIGKILL");

  const { send, stillholds } = await started({ data });
  const genuine = standard(webhookSecret, observationAt(Date.now(), "v1"));
  expect(await send("POST", "/v1/webhooks/policy", genuine)).toMatchObject({ status: 200 });
  for (const name of names(20))
    expect((await stillholds.lineage(name).facts.get("kept")).value).toBe(name);
});

test("lineages that leave memory for others lose nothing, and still hear of a change", async () => {
  const service = await started({ env: { STILLHOLDS_LOADED_OBJECTS: "10" } });
  const { stillholds } = service;
  const policy = stillholds.source("policy");
  await policy.put({ kind: "push", holdMs: 30_000 });
  await policy.set("limit", { value: 1 });
  const dependencies = [{ source: "policy", key: "limit", generation: 1 }];
  const gate = (name, more) =>
    stillholds.lineage(name).gate({ artifact: { id: "plan", revision: 1 }, ...ACTION, ...more });
  await inPool(names(40), 20, async (name) => {
    const { artifacts } = stillholds.lineage(name);
    await artifacts.publish({ id: "plan", kind: "plan", payload: null, dependencies });
    expect((await gate(name, { onceKey: "refund" })).allowed).toBe(true);
  });
  if (process.platform === "linux") {
    const { stdout } = await run("pgrep", ["-P", String(service.child.pid), "workerd"]);
    const fds = `/proc/${stdout.trim()}/fd`;
    const open = readdirSync(fds).filter((fd) => {
      try {
        return /Lineage\/\w{64}\.sqlite$/.test(readlinkSync(join(fds, fd)));
      } catch {
        return false;
      }
    });
    expect(open.length).toBeLessThanOrEqual(16);
  }
  for (const name of names(5))
    expect((await gate(name, { onceKey: "refund" })).code).toBe("effect_already_used");
  await policy.set("limit", { value: 2 });
  for (const name of names(40)) expect((await gate(name)).code).toBe("artifact_stale");
  expect(service.output()).not.toMatch(/error|exception/i);
});

test.each([
  ["that it paces", 12_000, false],
  ["that are all in workerd's own list, as version 0.1 left them", 8000, true],
])("alarms %s run after a time off", async (_, validForMs, isOld) => {
  const data = tempFolder();
  const first = await started({ data });
  await inPool(names(8), 8, (name) =>
    first.stillholds.lineage(name).facts.set("order", { value: 1, validForMs }),
  );
  const lapsedAt = Date.now() + validForMs;
  // Asking for the status ships nothing, so this waits for each lineage's first alarm.
  for (const name of names(8)) {
    const pending = async () => (await first.stillholds.lineage(name).status()).history.pending;
    await expect.poll(pending).toBe(0);
  }
  await first.stop();
  if (isOld) rmSync(join(data, "do/stillholds-Alarms"), { recursive: true });
  await sleep(lapsedAt - Date.now());

  const { send } = await started({ data });
  for (const name of names(8)) {
    const types = async () =>
      (await send("GET", `/v1/lineages/${name}/history`)).events.map(({ type }) => type);
    await expect.poll(types).toContain("fact.suspect");
  }
  expect(existsSync(join(data, "do/stillholds-Lineage/alarms-set-aside"))).toBe(false);
});
