import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { verifyChain } from "#client/index.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { github, observationAt, standard } from "#test/support/senders.ts";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
} from "#test/support/workerd/api.ts";

const inside = (name, work) =>
  runInDurableObject(env.SOURCE.get(env.SOURCE.idFromName(name)), work);
const post = (name, { headers, body }) =>
  api("POST", `/v1/webhooks/${name}`, body, { key: null, headers });

async function withPlan(settings = {}) {
  const name = `policy-${crypto.randomUUID()}`;
  const source = sdk().source(name);
  const { webhookSecret } = await source.put({ kind: "push", holdMs: 30_000, ...settings });
  await source.set("limit", { version: "v1", value: 100 });
  const lineage = newLineage();
  const plan = await lineage.publish("plan", [{ source: name, key: "limit", generation: 1 }]);
  return {
    name,
    source,
    webhookSecret,
    lineage,
    lease: await lineage.lease(plan, { ttlMs: 600_000 }),
  };
}

test("a webhook needs no key, and stops a lease in another object", async () => {
  const { name, source, webhookSecret, lineage, lease } = await withPlan();
  const delivery = standard(webhookSecret, observationAt(Date.now() + 1, "v2"));
  expect(await post(name, { ...delivery, body: "{}" })).toMatchObject({
    status: 401,
    body: { code: "bad_signature" },
  });
  expect(await post(name, delivery)).toMatchObject({ status: 200, body: { outcome: "applied" } });
  expect((await lineage.gate(lease)).body).toMatchObject({
    code: "lease_stale",
    changed: [{ source: name, key: "limit" }],
  });

  const events = await Array.fromAsync(source.history());
  expect(events.map(({ type }) => type)).toEqual([
    "source.created",
    "fact.created",
    "fact.changed",
  ]);
  expect(verifyChain(events).ok).toBe(true);
  expect(JSON.stringify([events, await source.status()])).not.toContain(webhookSecret);
});

test.each(["source", "lineage"])("a hold outlives an abort of the %s", async (victim) => {
  const { name, source, lineage, lease } = await withPlan();
  if (victim === "lineage") await lineage.abort();
  else await inside(name, (_, state) => state.abort("aborted by the test")).catch(() => {});
  expect(await source.set("limit", { version: "v2", value: 50 }, { wait: false })).toMatchObject({
    settled: true,
  });
  expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
});

test("a holder that cannot confirm means 202, and the SDK waits until its hold has run out", async () => {
  const { name, source, lineage, lease } = await withPlan();
  vi.spyOn(console, "error").mockImplementation(() => {});
  await lineage.sql(
    "create trigger down before update on facts begin select raise(fail, 'down'); end",
  );
  const write = { key: "limit", version: "v2", value: 50, expectedGeneration: 1 };
  expect(await api("POST", `/v1/sources/${name}/observations`, write)).toMatchObject({
    status: 202,
    body: { settled: false },
  });

  let polls = 0;
  const send = source.transport.send.bind(source.transport);
  vi.spyOn(source.transport, "send").mockImplementation((request) => {
    if (request.path.endsWith("/settle") && ++polls === 2) advanceClock(31_000);
    return send(request);
  });
  expect(await source.observe(write)).toMatchObject({ changed: false, settled: true });
  expect(polls).toBe(2);
  expect(await verdict(lineage.gate(lease))).not.toBe("allowed");
});

test("a push too large to parse streams through the signature check", async () => {
  const source = sdk().source(`code-${crypto.randomUUID()}`);
  const { webhookSecret } = await source.put({ kind: "github", ref: "main" });
  await source.read(["paths:src/**"]);
  const push = { ref: "refs/heads/main", before: "a".repeat(40), after: "b".repeat(40) };
  const delivery = github(webhookSecret, {
    ...push,
    padding: "x".repeat(2 * SOURCE_LIMITS.pushBytes),
  });
  expect((await post(source.name, delivery)).status).toBe(200);
  expect(await source.read(["paths:src/**", "head"])).toMatchObject([
    { status: "suspect" },
    { version: push.after },
  ]);
});

test("a tracked read of older code gives a plan that is born stale", async () => {
  const source = sdk().source(`code-${crypto.randomUUID()}`);
  await source.put({ kind: "github", ref: "main" });
  await source.refresh({ head: "b".repeat(40) });
  const statusAt = async (at) => {
    const reads = sdk().lineage(newLineage().name).track();
    await reads.source(source.name, "paths:src/**", { at });
    return (await reads.publish({ id: "plan", kind: "plan", payload: {} })).status;
  };
  expect([await statusAt("b".repeat(40)), await statusAt("a".repeat(40))]).toEqual([
    "fresh",
    "stale",
  ]);
});

test.each([
  ["PUT", "", "admin", { kind: "push" }],
  ["GET", "", "read"],
  ["POST", "/read", "read", { keys: ["limit"] }],
  ["GET", "/observations", "read"],
  ["GET", "/history", "read"],
  ["POST", "/observations", "observe", { key: "other", version: "v1", value: 1 }],
  ["POST", "/settle", "observe", {}],
  ["POST", "/rotate-secret", "admin", {}],
  ["GET", "/export", "admin"],
  ["GET", "/endpoints", "admin"],
  ["PUT", "/endpoints/chat", "admin", { url: "https://hooks.example/a" }],
  ["DELETE", "/endpoints/chat", "admin"],
  ["DELETE", "", "admin"],
])("%s %s takes the scope %s, within the key's prefixes", async (method, path, scope, body) => {
  const { name } = await withPlan();
  const status = async (key) =>
    (await api(method, `/v1/sources/${name}${path}`, body, { key })).status;
  const others = ["read", "observe", "publish", "gate"].filter((other) => other !== scope);
  const keys = [
    null,
    await newKey(others),
    await newKey([scope], { prefixes: ["elsewhere"] }),
    await newKey([scope]),
  ];
  const statuses = [];
  for (const key of keys) statuses.push(await status(key));
  expect(statuses).toEqual([401, 403, 403, 200]);
});

test.each([
  [{ kind: "feed" }, "kind"],
  [{ kind: "push", url: "https://a.example" }, "url"],
  [{ kind: "github", ref: "release/*" }, "ref"],
  [{ kind: "github", ref: "main", token: "t" }, "repository"],
  [{ kind: "push", webhookSecret: "not-a-standard-secret" }, "whsec_"],
  [{ kind: "url", url: "https://a.example", predicate: "url_etag", everyMs: 999 }, "everyMs"],
  [{ kind: "url", url: "https://a.example", predicate: "url_content", selector: "p[" }, "CSS"],
  [
    {
      kind: "url",
      url: "https://a.example",
      predicate: "url_etag",
      headers: { Range: "bytes=0-1" },
    },
    "Range",
  ],
  [
    { kind: "url", url: "https://a.example", predicate: "url_etag", headers: { a: "b\r\nc: d" } },
    "one line",
  ],
  [{ kind: "url", url: "https://me:pw@a.example", predicate: "url_etag" }, "password"],
])("%j is refused, and stores nothing", async (settings, cause) => {
  const name = `bad-${crypto.randomUUID()}`;
  const { status, body } = await api("PUT", `/v1/sources/${name}`, settings);
  expect([400, 422]).toContain(status);
  expect(body.detail).toContain(cause);
  expect((await api("GET", `/v1/sources/${name}`)).body.code).toBe("source_not_found");
  expect(
    await inside(name, (_, { storage }) =>
      storage.sql.exec("select * from sqlite_master").toArray(),
    ),
  ).toEqual([]);
});

test("the list shows a source as soon as it is added, and not once it is deleted", async () => {
  const { name, source, lineage, lease } = await withPlan();
  const listed = async () => (await ok(api("GET", `/v1/sources?search=${name}`))).sources;
  expect(await listed()).toEqual([{ name, kind: "push", suspect: false }]);
  await source.remove();
  expect(await listed()).toEqual([]);
  expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
});
