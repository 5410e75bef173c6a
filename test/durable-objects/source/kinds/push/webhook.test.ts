import { randomBytes } from "node:crypto";
import { beforeEach, expect, test } from "vitest";
import { LIMITS } from "#core/limits.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";
import { observationAt, standard } from "#test/support/senders.ts";

let world;
let policy;
let secret;
let start;
let plan;
const send = (event, key = secret) => world.webhook("policy", standard(key, event, world.now));
const fact = async () => (await policy("read", { keys: ["limit"] })).observations[0];

beforeEach(async () => {
  world = objectWorld();
  policy = world.source("policy");
  secret = (await policy("put", { kind: "push" })).webhookSecret;
  start = world.now;
  await send(observationAt(start, "v1"));
  world.now += 1000;
  plan = await planOn(world, "policy", "limit");
});

test("the same delivery twice has one effect", async () => {
  const delivery = standard(secret, observationAt(world.now, "v2"), world.now);
  expect(await world.webhook("policy", delivery)).toMatchObject({
    outcome: "applied",
    settled: true,
  });
  expect(await world.webhook("policy", delivery)).toMatchObject({ outcome: "duplicate" });
  expect(await fact()).toMatchObject({ version: "v2", value: "v2", generation: 2 });
  expect(await plan.gate()).toBe("artifact_stale");
});

test("a delivery that failed is processed when it is sent again", async () => {
  const delivery = standard(secret, observationAt(world.now, "v2"), world.now);
  const db = world.db("source/policy");
  db.all("create trigger full before insert on outbox begin select raise(fail, 'disk full'); end");
  expect(await world.webhook("policy", delivery)).toMatchObject({ code: "internal_error" });
  db.all("drop trigger full");
  expect(await world.webhook("policy", delivery)).toMatchObject({ outcome: "applied" });
});

test("an older event never overwrites a newer one, even one that changed nothing", async () => {
  await send(observationAt(start + 500, "v1"));
  expect(await send(observationAt(start + 200, "v0"))).toMatchObject({
    outcome: "late",
    settled: true,
  });
  expect(await plan.gate()).toBe("allowed");
});

test("a late event is unsettled while an earlier change is", async () => {
  world.network = () => Promise.reject(new Error("lost"));
  await send(observationAt(world.now, "v2"));
  expect(await send(observationAt(start - 1, "v0"))).toMatchObject({
    outcome: "late",
    settled: false,
  });
});

test("a tie with other content is suspect until a later event", async () => {
  expect(await send(observationAt(start, "v2"))).toMatchObject({ outcome: "suspect" });
  await send(observationAt(start, "v1"));
  expect(await plan.gate()).toBe("dependency_unverified");
  await send(observationAt(start + 1, "v1"));
  expect(await plan.gate()).toBe("allowed");
});

test("microseconds and offsets count in the order", async () => {
  await send(observationAt("2030-01-01T02:00:00.000200+02:00", "v3"));
  expect(await send(observationAt("2030-01-01T00:00:00.000100Z", "v2"))).toMatchObject({
    outcome: "late",
  });
  expect(await fact()).toMatchObject({ version: "v3", status: "current" });
});

test("a write through the API outranks older events, and near ones make it suspect", async () => {
  world.now += 60_000;
  await policy("observe", { key: "limit", version: "v9", value: 9, expectedGeneration: 1 });
  expect(await send(observationAt(world.now - 30_000, "v2"))).toMatchObject({ outcome: "late" });
  expect(await send(observationAt(world.now - 300, "v3"))).toMatchObject({ outcome: "suspect" });
  expect(await fact()).toMatchObject({ version: "v9", status: "suspect" });
});

test.each([
  [
    "another secret",
    () => standard(`whsec_${randomBytes(32).toString("base64")}`, "{}", world.now),
  ],
  ["a changed body", () => ({ ...standard(secret, "{}", world.now), body: "{ }" })],
  ["an old signature", () => standard(secret, "{}", world.now - 301_000)],
  ["no signature", () => ({ body: "{}" })],
])("%s stores nothing", async (_, delivery) => {
  const writes = () => world.db("source/policy").all("select total_changes() as rows");
  const before = writes();
  expect(await world.webhook("policy", delivery())).toMatchObject({ code: "bad_signature" });
  expect(writes()).toEqual(before);
  expect(await world.webhook("nobody", delivery())).toMatchObject({ code: "bad_signature" });
  expect(world.db("source/nobody").all("select * from sqlite_master")).toEqual([]);
});

test("the signature is checked on the bytes as they were sent", async () => {
  const text = `\ufeff${JSON.stringify(observationAt(world.now, "v2", "é"), null, "\t").replaceAll("\n", "\r\n")}`;
  expect(await send(text)).toMatchObject({ outcome: "applied" });
  expect((await fact()).value).toBe("é");
});

test("both secrets work during an overlap, and only the new one after it", async () => {
  const { webhookSecret } = await policy("rotateSecret", { overlapMs: 1000 });
  const outcomes = () =>
    Promise.all([secret, webhookSecret].map((key) => send({ type: "ping" }, key)));
  expect(await outcomes()).toMatchObject([{ outcome: "ignored" }, { outcome: "ignored" }]);
  world.now += 1000;
  expect(await outcomes()).toMatchObject([{ code: "bad_signature" }, { outcome: "ignored" }]);
});

test.each([
  [
    "too large",
    () => observationAt(world.now, "v2", "x".repeat(LIMITS.bodyBytes)),
    "body_too_large",
  ],
  ["not JSON", () => "limit=50", "invalid_json"],
  ["without a version or a value", () => observationAt(world.now), "invalid_request"],
  ["from the future", () => observationAt(world.now + 3_600_000, "v2"), "invalid_request"],
])("a genuine event that is %s is refused, and does not pass unnoticed", async (_, event, code) => {
  expect(await send(event())).toMatchObject({ code });
  expect(await plan.gate()).toBe("dependency_unverified");
  world.now += 1;
  await send(observationAt(world.now, "v1"));
  expect(await plan.gate()).toBe("allowed");
});

test("an event can withdraw a fact", async () => {
  await send({ ...observationAt(world.now), data: { key: "limit", status: "revoked" } });
  expect(await fact()).toMatchObject({ status: "revoked" });
  expect(await plan.gate()).toBe("artifact_stale");
});

test.each([
  [
    "becomes a github source",
    () => policy("put", { kind: "github", ref: "main", webhookSecret: secret }),
  ],
  [
    "becomes a url source",
    () => policy("put", { kind: "url", url: "http://127.0.0.1:1/", predicate: "url_etag" }),
  ],
  ["is deleted", () => policy("remove", {})],
  ["drops its secret", () => policy("rotateSecret", { overlapMs: 0 })],
])("a webhook is refused if its source %s while the body arrives", async (_, change) => {
  const { headers, body } = standard(secret, observationAt(world.now, "v2"), world.now);
  const stop = barrier();
  async function* slowly() {
    yield Buffer.from(body.slice(0, 10));
    yield await stop.wait(Buffer.from(body.slice(10)));
  }
  const answer = world.webhook("policy", { headers, body: slowly() });
  await stop.reached;
  await change();
  const stored = () =>
    ["facts", "source"].map((table) => world.db("source/policy").all(`select * from ${table}`));
  const before = stored();
  stop.open();
  expect(await answer).toMatchObject({ code: "bad_signature" });
  expect(stored()).toEqual(before);
});
