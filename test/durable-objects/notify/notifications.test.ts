import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { lineageFindings, sourceFindings } from "#client/doctor/findings.ts";
import { NOTIFY_LIMITS } from "#objects/notify/topics.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { startOrigin } from "#test/support/origin.ts";
import { planOn } from "#test/support/plans.ts";

const receiver = await startOrigin();
afterAll(receiver.close);
afterEach(() => vi.restoreAllMocks());
const HOOK = { name: "chat", url: `${receiver.url}/hook` };
const answer = (page) => Object.assign(receiver.pages, { "/hook": page });
const types = () => receiver.requests.map(({ body }) => JSON.parse(body).type);

let world;
let policy;
let orders;
let plan;
const change = (generation = 1) =>
  policy("observe", {
    key: "limit",
    version: `v${generation + 1}`,
    value: 1,
    expectedGeneration: generation,
  });
beforeEach(async () => {
  world = Object.assign(objectWorld(), { now: Date.now() });
  [policy, orders] = [world.source("policy"), world.lineage("orders")];
  await policy("put", { kind: "push" });
  await policy("observe", { key: "limit", version: "v1", value: 100 });
  plan = await planOn(world, "policy", "limit");
  receiver.requests.length = 0;
  answer({ status: 204 });
});

test("a lineage tells of suspect, stale and faulted, signed so that the library verifies it", async () => {
  const { secret } = await orders("putEndpoint", HOOK);
  await planOn(world, "policy", "limit");
  await orders("putSettings", { maxInvalidations: 1 });
  await policy("observe", { key: "limit", status: "suspect", expectedGeneration: 1 });
  await change();
  await world.pass(1000);
  const events = receiver.requests.map(({ body, headers }) =>
    new Webhook(secret).verify(body, headers),
  );
  expect(types()).toEqual(["lineage.suspect", "lineage.stale", "lineage.faulted"]);
  expect(events[1].data).toMatchObject({
    lineage: "orders",
    event: { data: { source: "policy", key: "limit" } },
  });
});

test("a source tells only what was asked for, with both secrets after a rotation", async () => {
  const { secret: old } = await policy("putEndpoint", { ...HOOK, on: ["stale"] });
  const { secret } = await policy("putEndpoint", { ...HOOK, on: ["stale"], rotateSecret: true });
  await policy("observe", { key: "limit", status: "suspect", expectedGeneration: 1 });
  await change();
  await world.pass(1000);
  expect(types()).toEqual(["source.stale"]);
  const [{ body, headers }] = receiver.requests;
  for (const key of [old, secret])
    expect(new Webhook(key).verify(body, headers).data.source).toBe("policy");
});

test("a failure is retried with backoff under the same id, across a restart", async () => {
  await policy("putEndpoint", HOOK);
  const times = [];
  answer(() => ({
    status: times.push(world.now) < 4 ? 500 : 200,
    headers: times.length === 3 ? { "retry-after": "30" } : {},
  }));
  await change();
  await world.pass(900);
  expect((await policy("listEndpoints", {})).endpoints).toMatchObject([
    { pending: 1, failure: { attempts: 1 } },
  ]);
  world.abort("source/policy");
  await world.pass(120_000);
  const between = (least, most) => expect.toSatisfy((ms) => ms >= least && ms <= most);
  expect(times.slice(1).map((time, index) => time - times[index])).toEqual([
    between(500, 1000),
    between(1000, 2000),
    between(30_000, 31_000),
  ]);
  expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
});

test.each(["lineage", "source"])(
  "doctor names a %s's endpoint while it keeps failing, without the secret path",
  async (kind) => {
    const object = kind === "lineage" ? orders : policy;
    const findings = async () => {
      const status = await object("status", {});
      return kind === "lineage"
        ? [...lineageFindings(status, [], world.now)]
        : [...sourceFindings(status.source, undefined, world.now)];
    };
    await object("putEndpoint", HOOK);
    answer({ status: 503 });
    await change();
    await world.pass(1000);
    expect(await findings()).toEqual([]);
    const failedBy = world.now;
    await world.pass(60_000);
    const [finding] = await findings();
    expect(finding).toMatchObject({
      code: "endpoint_failing",
      detail: `The endpoint chat at ${new URL(HOOK.url).host} keeps failing: the receiver answered 503. Notifications waiting: 1. Mend the receiver, or remove it.`,
    });
    expect(Date.parse(finding.since)).toBeLessThanOrEqual(failedBy);
    answer({ status: 200 });
    await world.pass(120_000);
    expect(await findings()).toEqual([]);
  },
);

test("410 stops the sending until the endpoint is put again, and loses nothing", async () => {
  await policy("putEndpoint", HOOK);
  answer({ status: 410 });
  await change();
  await world.pass(60_000);
  expect(types()).toHaveLength(1);
  answer({ status: 200 });
  await policy("putEndpoint", HOOK);
  await world.pass(1000);
  expect(types()).toHaveLength(2);
});

test("a receiver that hangs is in the way of no decision", async () => {
  await orders("putEndpoint", HOOK);
  const stop = barrier();
  answer(() => stop.wait({ status: 200 }));
  await change();
  const sending = world.pass(1000);
  await stop.reached;
  expect([await plan.gate(), await (await planOn(world, "policy", "limit")).gate()]).toEqual([
    "artifact_stale",
    "allowed",
  ]);
  stop.open();
  await sending;
});

test("a full queue ends in one notice of where to read on", async () => {
  vi.spyOn(NOTIFY_LIMITS, "pending", "get").mockReturnValue(2);
  await policy("putEndpoint", HOOK);
  for (const generation of [1, 2, 3, 4]) await change(generation);
  await world.pass(1000);
  expect(types()).toEqual(["source.stale", "source.stale", "source.overflow"]);
  const [, second, overflow] = receiver.requests.map(({ body }) => JSON.parse(body).data);
  expect(overflow.fromSeq).toBe(second.event.seq + 1);
});

const DAY_MS = 86_400_000;
const seqs = () => receiver.requests.map(({ body }) => JSON.parse(body).data.event?.seq);

test("endpoints that failed together do not come back together", async () => {
  for (let n = 0; n < 8; n++) await policy("putEndpoint", { ...HOOK, name: `chat-${n}` });
  answer({ status: 503, headers: { "retry-after": "600" } });
  await change();
  await world.pass(1000);
  const { endpoints } = await policy("listEndpoints", {});
  expect(new Set(endpoints.map(({ failure }) => failure.retryAt)).size).toBeGreaterThan(1);
});

test("after three days the tries end, and a receiver that comes back is told where to read on", async () => {
  await policy("putEndpoint", HOOK);
  answer({ status: 500 });
  await change(1);
  await change(2);
  await world.pass(2.9 * DAY_MS);
  const failing = async () => (await policy("status", {})).source.failingEndpoints;
  expect(await failing()).toMatchObject([{ pending: 2, givenUp: 0 }]);
  await world.pass(0.2 * DAY_MS);
  expect(await failing()).toMatchObject([{ pending: 0, givenUp: 2 }]);
  const [firstLost] = seqs();

  receiver.requests.length = 0;
  await world.pass(30 * DAY_MS);
  expect(types()).toEqual([]);
  await change(3);
  await world.pass(DAY_MS);
  expect(await failing()).toMatchObject([{ pending: 1, givenUp: 2 }]);

  receiver.requests.length = 0;
  answer({ status: 200 });
  await world.pass(DAY_MS);
  expect(types()).toEqual(["source.stale", "source.overflow"]);
  expect(JSON.parse(receiver.requests[1].body).data.fromSeq).toBe(firstLost);
  expect(await failing()).toBeUndefined();
});

test("a message that is always refused delays the next by a minute at most, and has an end", async () => {
  vi.spyOn(NOTIFY_LIMITS, "triesPerMessage", "get").mockReturnValue(30);
  await policy("putEndpoint", HOOK);
  answer(({ body }) => ({ status: body === receiver.requests[0].body ? 400 : 200 }));
  await change(1);
  await world.pass(3 * 3_600_000);
  await change(2);
  await world.pass(60_000);
  expect(new Set(seqs()).size).toBe(2);
  await world.pass(DAY_MS);
  expect(seqs().filter((seq) => seq === seqs()[0])).toHaveLength(30);
});

test("a new message does not cut short the wait that the receiver asked for", async () => {
  await policy("putEndpoint", HOOK);
  answer({ status: 429, headers: { "retry-after": "600" } });
  await change(1);
  await world.pass(1000);
  await change(2);
  await world.pass(590_000);
  expect(types()).toHaveLength(1);
});
