import { Webhook } from "standardwebhooks";
import { beforeEach, expect, test } from "vitest";
import { TOPICS } from "#core/schemas/notification.ts";
import { webhookSecret } from "#shared/signatures.ts";
import { objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";

const DAY_MS = 86_400_000;
const secret = webhookSecret(new Uint8Array(32));
const endpoint = (name, more) => ({
  name,
  url: `https://hooks.example/${name}`,
  topics: TOPICS,
  prefixes: ["orders"],
  format: "webhook",
  secrets: [{ secret, until: null }],
  serviceUrl: "https://stillholds.example",
  disabled: false,
  failure: null,
  ...more,
});

let d1;
let receiver;
let world;
let plan;
const change = () =>
  world.source("policy")("observe", {
    key: "limit",
    version: "v2",
    value: 1,
    expectedGeneration: 1,
  });
const rowsLeft = () =>
  ["endpoints", "notifications"].flatMap((table) =>
    world.sql("lineage/orders", `select * from ${table}`),
  );

beforeEach(async () => {
  d1 = { rows: [endpoint("chat")], reads: 0, down: false };
  receiver = { status: 200, got: [] };
  world = objectWorld({
    async fetch(url, { body, headers }) {
      receiver.got.push({ url, body, headers });
      return new Response(null, { status: receiver.status });
    },
    serviceEndpoints: {
      async list() {
        d1.reads++;
        if (d1.down) throw new Error("D1 is down");
        return structuredClone(d1.rows);
      },
      note: async ({ name }, health) =>
        void Object.assign(
          d1.rows.find((row) => row.name === name),
          health,
        ),
    },
  });
  world.now = Date.now();
  await world.source("policy")("put", { kind: "push" });
  await world.source("policy")("observe", { key: "limit", version: "v1", value: 100 });
  plan = await planOn(world, "policy", "limit");
});

test("decisions cost no look at the endpoints, and a change writes nothing until it ships", async () => {
  expect(await plan.gate()).toBe("allowed");
  await world.pass(1000);
  await change();
  expect([await plan.gate(), d1.reads, rowsLeft()]).toEqual(["artifact_stale", 0, []]);
});

test("each endpoint hears what it chose, signed, and then nothing of it is left in the object", async () => {
  d1.rows.push(endpoint("all", { prefixes: null }), endpoint("faults", { topics: ["faulted"] }));
  await change();
  await world.pass(2000);
  const heard = receiver.got.map(({ url, body, headers }) => {
    const { type, data } = new Webhook(secret).verify(body, headers);
    return `${url} ${type} ${data.link}`;
  });
  expect(heard.sort()).toEqual([
    "https://hooks.example/all lineage.stale https://stillholds.example/console/#/lineages/orders",
    "https://hooks.example/all source.stale https://stillholds.example/console/#/sources/policy",
    "https://hooks.example/chat lineage.stale https://stillholds.example/console/#/lineages/orders",
  ]);
  expect(rowsLeft()).toEqual([]);
});

test("more endpoints than one run may call are all served", async () => {
  d1.rows = Array.from({ length: 20 }, (_, n) => endpoint(`e${n}`, { format: "slack" }));
  await change();
  await world.pass(2000);
  expect(new Set(receiver.got.map(({ url }) => url)).size).toBe(20);
  expect(JSON.parse(receiver.got[0].body).text).toBe(
    'A change of "limit" made 1 of the revisions in lineage orders stale.',
  );
});

test("nothing is lost while D1 is down, across a restart", async () => {
  d1.down = true;
  await change();
  await world.pass(10_000);
  world.abort("lineage/orders");
  d1.down = false;
  await world.pass(120_000);
  expect(receiver.got).toHaveLength(1);
});

test("a retry goes to the endpoint's new URL, and the failure is shown until then", async () => {
  receiver.status = 500;
  await change();
  await world.pass(2000);
  expect(d1.rows[0].failure.reason).toBe("the receiver answered 500");
  expect((await world.lineage("orders")("listEndpoints", {})).endpoints).toEqual([]);
  receiver.status = 200;
  d1.rows[0].url = "https://hooks.example/new";
  await world.pass(10_000);
  expect([receiver.got.at(-1).url, d1.rows[0].failure]).toEqual([d1.rows[0].url, null]);
  expect(new Set(receiver.got.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
});

test("what was given up is counted on the endpoint, where doctor reads it", async () => {
  receiver.status = 500;
  await change();
  await world.pass(4 * DAY_MS);
  expect(d1.rows[0].failure).toMatchObject({ reason: "the receiver answered 500", givenUp: 1 });
});

test.each([
  ["is removed", () => d1.rows.pop(), 10_000],
  ["answers 410", () => Object.assign(receiver, { status: 410 }), 10_000],
  ["fails for days", () => {}, 4 * DAY_MS],
])("what waits is dropped if the endpoint %s", async (_, end, ms) => {
  receiver.status = 500;
  await change();
  await world.pass(2000);
  expect(rowsLeft()).toHaveLength(2);
  end();
  await world.pass(ms);
  expect(rowsLeft()).toEqual([]);
});
