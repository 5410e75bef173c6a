import { env } from "cloudflare:workers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "#core/limits.ts";
import {
  advanceClock,
  api,
  EFFECT,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";
import { routes } from "#worker/routes/index.ts";

const urlOf = (route, name = "some-name") =>
  route.path.replace(/\{(lineage|source)\}/, name).replace(/\{\w+\}/g, "1");
const call = (route, key, name) =>
  api(route.method.toUpperCase(), urlOf(route, name), route.method === "get" ? undefined : {}, {
    key,
  });

describe("keys", () => {
  test("only the routes meant to be public answer without one", async () => {
    const open = [];
    for (const route of routes)
      if ((await call(route, null)).body?.code !== "unauthorized") open.push(route.path);
    expect(open.filter((path) => !/^\/v1\/(signing-keys|webhooks\/)/.test(path))).toEqual([
      "/health",
      "/openapi.json",
    ]);
  });

  test("every route refuses a key that has all the other scopes", async () => {
    const actions = ["read", "observe", "publish", "gate", "approve"];
    const guarded = routes.filter((route) => !["public", "anyKey"].includes(route.access));
    expect(guarded.length).toBeGreaterThanOrEqual(30);
    for (const route of guarded) {
      const key = await newKey(actions.filter((action) => ![route.access].flat().includes(action)));
      expect(await verdict(call(route, key)), route.id).toBe("forbidden");
    }
  });

  test("an agent can lease, and cannot rewrite policy by any way in", async () => {
    const { lineage, plan } = await withPlan();
    const key = await newKey(["read", "publish", "gate"]);
    const change = { key: "policy", version: "v2", value: 2, expectedGeneration: 1 };
    expect(await verdict(lineage.post("/observations", change, { key }))).toBe("forbidden");
    expect(
      await verdict(
        lineage.post(
          "/batch",
          { observations: [change], artifacts: [lineage.draft("x")] },
          { key },
        ),
      ),
    ).toBe("forbidden");
    expect(await verdict(lineage.put("/settings", { maxDepth: 1 }, { key }))).toBe("forbidden");
    expect(
      await verdict(
        lineage.post(
          "/batch",
          { artifacts: [lineage.draft("x")] },
          { key: await newKey(["observe"]) },
        ),
      ),
    ).toBe("forbidden");
    expect(await verdict(lineage.gateOnce(plan, {}, { key }))).toBe("allowed");
  });

  test("prefixes bound every route that names a lineage or a source, and pins too", async () => {
    const key = await newKey(["admin"], { prefixes: ["team-a:"] });
    const named = routes.filter(
      (route) =>
        route.access === "operator" ||
        (route.access !== "public" && /\{(lineage|source)\}/.test(route.path)),
    );
    for (const route of named)
      expect(await verdict(call(route, key, "team-b:x")), route.id).toBe("forbidden");
    const own = newLineage("team-a:x");
    await ok(own.post("/artifacts", own.draft("plan"), { key }));
    expect(
      await verdict(
        own.post(
          "/artifacts",
          own.draft("spy", [{ source: "team-b:policy", key: "k", generation: 1 }]),
          { key },
        ),
      ),
    ).toBe("forbidden");
  });

  test("readPrefixes open the routes that read, and no other", async () => {
    const key = await newKey(["admin"], { prefixes: ["mine:"], readPrefixes: ["shared:"] });
    const named = routes.filter(
      (route) => route.access !== "public" && /\{(lineage|source)\}/.test(route.path),
    );
    for (const route of named) {
      const reads = [route.access].flat().includes("read");
      expect((await call(route, key, "shared:x")).status === 403, route.id).toBe(!reads);
      expect(await verdict(call(route, key, "other:x")), route.id).toBe("forbidden");
    }
  });

  test("a key pins what its readPrefixes name, and finds it in lists", async () => {
    const limits = { prefixes: ["own:"], readPrefixes: ["common:"] };
    const client = sdk(await newKey(["read", "observe", "publish"], limits));
    const decisions = {};
    for (const name of ["common:a", "hidden:a"]) {
      await ok(api("PUT", `/v1/sources/${name}`, { kind: "push" }));
      await sdk().source(name).set("refunds", { value: 1 });
      await ok(api("GET", `/v1/sources/${name}/history`));
      const lineage = newLineage(name);
      const allow = await ok(lineage.gateOnce(await lineage.publish("plan"), { reference: "r" }));
      decisions[name] = allow.decisionId;
      await lineage.history();
    }
    const reads = client.lineage("own:a").track();
    await reads.source("common:a", "refunds");
    expect((await reads.publish({ id: "plan", kind: "plan", payload: 1 })).status).toBe("fresh");

    const others = async (list) =>
      (await Array.fromAsync(list)).map(({ name }) => name).filter((name) => name !== "own:a");
    expect(await others(client.sources())).toEqual(["common:a"]);
    expect(await others(client.lineages())).toEqual(["common:a"]);
    const found = await client.transport.get("/v1/decisions", { reference: "r" });
    expect(found.decisions.map(({ id }) => id)).toEqual([decisions["common:a"]]);
  });

  test.each([
    [{ readPrefixes: ["policy"] }, "a key without prefixes"],
    [{ prefixes: ["p"], readPrefixes: ["policy"] }, "the prefix p covers it"],
    [{ expiresAt: "2020-01-01T00:00:00Z" }, "has already passed"],
  ])("a key with %j is refused", async (more, why) => {
    const { status, body } = await api("POST", "/v1/keys", {
      name: "k",
      scopes: ["read"],
      ...more,
    });
    expect([status, body.detail]).toEqual([400, expect.stringContaining(why)]);
  });

  test.each([
    ["cached", 10_000],
    ["in its grace", 120_000],
  ])("a key expires to the millisecond while %s", async (state, lifeMs) => {
    const end = Date.now() + lifeMs;
    const key = await newKey(["read"], { expiresAt: new Date(end).toISOString() });
    const whoami = () => api("GET", "/v1/whoami", undefined, { key });
    await ok(whoami());
    if (state !== "cached") await breakD1("keys");
    const clock = vi.spyOn(Date, "now").mockReturnValue(end - 1);
    onTestFinished(() => clock.mockRestore());
    await ok(whoami());
    clock.mockReturnValue(end);
    expect((await whoami()).body).toMatchObject({
      status: 401,
      detail: expect.stringContaining("expired at"),
    });
  });

  test("keys work between a deploy and its migration", async () => {
    const columns = ["read_prefixes", "expires_at"];
    const rename = (from, to) =>
      env.DB.batch(
        columns.map((name) =>
          env.DB.prepare(`alter table keys rename ${name}${from} to ${name}${to}`),
        ),
      );
    await rename("", "_away");
    onTestFinished(() => rename("_away", ""));
    const { keys } = sdk(undefined, { retries: 0 });
    const { id, key } = await keys.create({ name: "old", scopes: ["read"], prefixes: ["a"] });
    expect(await sdk(key).whoami()).toEqual({ id, name: "old", scopes: ["read"], prefixes: ["a"] });
    expect((await keys.revoke(id)).revokedAt).toBeDefined();
    const limited = { name: "new", scopes: ["read"], expiresAt: "2999-01-01T00:00:00Z" };
    expect(await verdict(api("POST", "/v1/keys", limited))).toBe("unavailable");
  });

  test("a key is shown once, stored as a hash, listed, and revoked", async () => {
    const { keys } = sdk();
    const { id, key } = await keys.create({ name: "ci", scopes: ["read", "authority:git"] });
    expect(await sdk(key).whoami()).toEqual({ id, name: "ci", scopes: ["read", "authority:git"] });
    const secret = key.split("_").at(-1);
    expect(
      JSON.stringify([
        await env.DB.prepare("select * from keys").all(),
        await Array.fromAsync(keys.list()),
      ]),
    ).not.toContain(secret);
    expect(
      await verdict(
        api("GET", "/v1/whoami", undefined, { key: key.replace(secret, "0".repeat(48)) }),
      ),
    ).toBe("unauthorized");
    await keys.revoke(id);
    await expect(sdk(key).whoami()).rejects.toMatchObject({ code: "unauthorized", status: 401 });
    expect(
      (await Array.fromAsync(keys.list())).find((each) => each.id === id).revokedAt,
    ).toBeDefined();
    for (const bad of [{ scopes: ["gait"] }, { scopes: [] }, { scopes: ["read"], prefixes: [] }]) {
      expect(await verdict(api("POST", "/v1/keys", { name: "bad", ...bad }))).toBe(
        "invalid_request",
      );
    }
  });

  test("a key revoked through another isolate stops within 30 s", async () => {
    const key = await newKey(["read"]);
    const { id } = await sdk(key).whoami();
    await env.DB.prepare("update keys set revoked_at = 1 where id = ?").bind(id).run();
    advanceClock(29_000);
    expect(await verdict(api("GET", "/v1/whoami", undefined, { key }))).toBe("unauthorized");
  });

  test("while D1 is down a key that was seen works for the grace period, and others get 503", async () => {
    const [seen, unseen] = [await newKey(["read"]), await newKey(["read"])];
    const statusOf = async (key, bindings) =>
      (await api("GET", "/v1/whoami", undefined, { key, bindings })).status;
    await statusOf(seen);
    await breakD1("keys");
    advanceClock(300_000);
    expect(await statusOf(seen, { ...env, STILLHOLDS_KEY_GRACE_MS: "60000" })).toBe(503);
    expect([await statusOf(seen), await statusOf(unseen)]).toEqual([200, 503]);
    advanceClock(300_000);
    expect(await statusOf(seen)).toBe(503);
  });

  test.each([undefined, "", " "])(
    "a deployment whose admin secret is %o refuses everything",
    async (secret) => {
      const bindings = { ...env, STILLHOLDS_ADMIN_KEY: secret };
      for (const key of [await newKey(["admin"]), "undefined", null]) {
        expect(await verdict(api("GET", "/v1/lineages", undefined, { key, bindings }))).toBe(
          "not_configured",
        );
      }
    },
  );
});

describe("bad input", () => {
  const fact = (more) => ({ key: "k", version: "1", value: 1, ...more });
  const withValue = (text) => `{"key":"k","version":"1","value":${text}}`;
  const nested = (levels) => withValue(`${"[".repeat(levels)}${"]".repeat(levels)}`);
  const artifact = (more) => ({ id: "a", kind: "k", payload: 1, dependencies: [], ...more });
  const utf16 = (text) =>
    new Uint8Array([0xff, 0xfe, ...[...text].flatMap((char) => [char.charCodeAt(0), 0])]);

  test.each([
    ["/observations", "{", "not valid JSON"],
    ["/observations", "[]", "body:"],
    ["/observations", "null", "body:"],
    [
      "/observations",
      '{"key":"a","k\\u0065y":"b","version":"1","value":1}',
      "key: this key appears twice",
    ],
    [
      "/observations",
      withValue('{"a":[0,"\\ud800"]}'),
      "value.a.1: text holds half of a surrogate pair",
    ],
    ["/observations", withValue("9007199254740993"), "value: whole numbers beyond 2^53"],
    ["/observations", withValue("1e999"), "too large for a double"],
    ["/observations", nested(65), "64 levels"],
    ["/observations", nested(400_000), "64 levels"],
    ["/observations", utf16(withValue("1")), "UTF-16"],
    [
      "/observations",
      new Uint8Array([...new TextEncoder().encode('{"key":"caf'), 0xe9, 0x22, 0x7d]),
      "not valid UTF-8",
    ],
    [
      "/observations",
      fact({ value: "€".repeat(LIMITS.valueBytes / 3) }),
      "value: is larger than the limit of 262144 bytes",
    ],
    ["/observations", fact({ key: "k".repeat(513) }), "key: is longer than the limit of 512"],
    ["/observations", fact({ key: "a\u0000b" }), "key: must not hold control characters"],
    ["/observations", fact({ key: ".." }), "key: must not be"],
    ["/observations", fact({ validForMS: 5 }), "validForMS: is not a known field"],
    ["/observations", fact({ digest: `sha256:${"0".repeat(64)}` }), "either a value or a digest"],
    ["/observations", { key: "k", version: "1" }, "value: send either"],
    [
      "/observations",
      fact({ observedAt: "2026-02-30T00:00:00Z" }),
      "observedAt: must be an RFC 3339 time",
    ],
    ["/observations", fact({ expectedGeneration: 3 }), "is at generation 0"],
    ["/artifacts", artifact({ payload: undefined }), "payload: is required"],
    ["/artifacts", artifact({ dependencies: undefined }), "dependencies: is required"],
    [
      "/artifacts",
      artifact({ dependencies: [{ key: "k", generation: 1, requird: false }] }),
      "dependencies.0.requird: is not a known field",
    ],
    [
      "/artifacts",
      artifact({ dependencies: Array(400_000).fill(0) }),
      "dependencies: has more than the limit of 1000",
    ],
    ["/artifacts", artifact({ dependencies: [{ key: "k", generation: 1 }] }), "there is no fact"],
    [
      "/batch",
      { observations: Array(600).fill(fact()), artifacts: Array(401).fill(artifact()) },
      "limit of 1000 items",
    ],
    ["/batch", {}, "at least one"],
    [
      "/gate",
      { artifact: { id: "a", revision: 1 }, ...EFFECT, assurance: "revalidated" },
      "assurance: must be declared or observed",
    ],
    [
      "/gate",
      { artifact: { id: "a", revision: 1 }, ...EFFECT, oncekey: "x" },
      "oncekey: is not a known field",
    ],
    ["/gate", { artifact: { id: "a", revision: 1 }, ...EFFECT }, "There is no lineage"],
  ])("%# to %s is a problem that says why, and stores nothing", async (path, body, said) => {
    const lineage = newLineage();
    const answer = await lineage.post(path, body);
    expect(answer.body.detail).toContain(said);
    expect([400, 404, 409, 422]).toContain(answer.status);
    expect(answer.body).toMatchObject({
      type: `urn:stillholds:${answer.body.code}`,
      status: answer.status,
      title: expect.any(String),
    });
    expect(answer.headers.get("content-type")).toBe("application/problem+json");
    expect(
      await lineage.sql("select name from sqlite_master where name not like '\\_%' escape '\\'"),
    ).toEqual([]);
  });

  test("input at each limit is taken, and so is a file with a BOM and CRLF", async () => {
    const lineage = newLineage();
    await ok(lineage.post("/observations", nested(64)));
    await ok(
      lineage.post(
        "/observations",
        fact({ key: "k".repeat(512), value: "x".repeat(LIMITS.valueBytes - 2) }),
      ),
    );
    await ok(
      lineage.post(
        "/observations",
        JSON.stringify(fact({ key: "padded", value: 2 ** 53 })).padEnd(LIMITS.bodyBytes),
      ),
    );
    await ok(
      lineage.post(
        "/observations",
        `\uFEFF${JSON.stringify(fact({ key: "saved" }), null, 2).replaceAll("\n", "\r\n")}`,
      ),
    );
    const deep = JSON.parse(nested(64)).value;
    await ok(
      lineage.post("/batch", { artifacts: [artifact({ effects: [{ ...EFFECT, effect: deep }] })] }),
    );
  });

  test("an oversized body is refused without being read whole", async () => {
    let pulled = 0;
    const endless = () =>
      new ReadableStream({
        pull(controller) {
          pulled += 65_536;
          controller.enqueue(new Uint8Array(65_536).fill(32));
        },
      });
    for (const headers of [{}, { "content-length": String(2 ** 40) }]) {
      pulled = 0;
      const { status, body } = await newLineage().post("/observations", endless(), { headers });
      expect([status, body.code, body.limit]).toEqual([413, "body_too_large", LIMITS.bodyBytes]);
      expect(pulled).toBeLessThan(2 * LIMITS.bodyBytes);
    }
  });

  test.each([
    ["GET", "/v1/lineages/-bad", 400, "lineage: must be 1 to 128"],
    ["GET", `/v1/lineages/${"a".repeat(129)}`, 400, "lineage: must be 1 to 128"],
    ["GET", "/v1/lineages/a/history?limit=1001", 400, "limit: is above the limit of 1000"],
    ["GET", "/v1/lineages/a/history?after=-1", 400, "after:"],
    ["GET", "/v1/lineages/a/history?afer=1", 400, "afer: is not a known field"],
    ["GET", "/v1/lineages/a/history?after=1&after=2", 400, "appears twice"],
    ["GET", "/v1/lineages/a/history", 404, "There is no lineage a"],
    ["GET", "/v1/lineages/a/artifacts/%E0%A4%A/1", 404, "There is no lineage a"],
    ["GET", "/v1/lineages/a/artifacts/plans/q1/1", 404, "%2F"],
    ["GET", "/v1/lineages/a/gate", 405, "takes POST"],
  ])("%s %s is %i", async (method, path, status, said) => {
    expect(await api(method, path)).toMatchObject({
      status,
      body: { detail: expect.stringContaining(said) },
    });
  });
});

test("the OpenAPI document describes every route, and all its references resolve", async () => {
  const document = await ok(api("GET", "/openapi.json", undefined, { key: null }));
  for (const route of routes)
    expect(document.paths[route.path][route.method].operationId).toBe(route.id);
  expect(new Set(routes.map((route) => route.id)).size).toBe(routes.length);
  const references = [...JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(
    ([, name]) => name,
  );
  expect(references).toContain("Denial");
  for (const name of references) expect(document.components.schemas).toHaveProperty(name);
  expect(document.components.schemas.ArtifactInput).toMatchObject({
    required: ["id", "kind", "dependencies"],
    additionalProperties: false,
    properties: { dependencies: { type: "array", maxItems: LIMITS.dependencies } },
  });
});

test("a browser on another origin may call", async () => {
  const { status, headers } = await api("OPTIONS", "/v1/lineages/a/gate", undefined, { key: null });
  expect([status, headers.get("access-control-allow-origin")]).toEqual([204, "*"]);
  expect(headers.get("access-control-allow-headers")).toContain("authorization");
});
