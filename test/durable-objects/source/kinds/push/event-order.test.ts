import { beforeEach, describe, expect, test } from "vitest";
import { KEPT_MS, SOURCE_LIMITS } from "#core/limits.ts";
import { migrations } from "#migrations/source/index.ts";
import { objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";
import { standard } from "#test/support/senders.ts";
import { openDatabase } from "#test/support/storage.ts";

const [ALLOWED, STALE, SUSPECT] = ["allowed", "artifact_stale", "dependency_unverified"];
const SECRET = `whsec_${"A".repeat(32)}`;
const MINUTE = 60_000;

let world;
let policy;
let start;
const iso = (time) => new Date(time).toISOString();
/** "v1" is a version, "v1?" that version as suspect, and the others are statuses. */
function dataOf(word) {
  if (!word.startsWith("v")) return { status: word };
  const version = word.replace("?", "");
  return { version, value: version, status: word === version ? undefined : "suspect" };
}
/** Delivers an event that is dated some seconds after the start. */
function send(word, seconds, { key = "limit", to = "policy" } = {}) {
  const event = {
    type: "observation",
    timestamp: iso(start + 1000 * seconds),
    data: { key, ...dataOf(word) },
  };
  return world.webhook(to, standard(SECRET, event, world.now));
}
const read = (key = "limit", source = policy) =>
  source("read", { keys: [key] }).then(
    ({ observations }) => observations[0],
    ({ problem }) => ({ status: problem.code }),
  );
/** A write through the API, at whatever generation the fact has. */
async function observe(word, more) {
  const { generation: expectedGeneration } = await read();
  return policy("observe", { key: "limit", ...dataOf(word), expectedGeneration, ...more });
}
const plan = (lineage) => planOn(world, "policy", "limit", { lineage });
const waive = (lineage = "orders") =>
  world.lineage(lineage)("waive", {
    source: "policy",
    key: "limit",
    forMs: 10 * MINUTE,
    reason: "It is down.",
  });
const add = (source) => source("put", { kind: "push", webhookSecret: SECRET });

function* permutations(items) {
  if (items.length === 0) yield [];
  for (const [index, item] of items.entries()) {
    for (const rest of permutations(items.toSpliced(index, 1))) yield [item, ...rest];
  }
}

beforeEach(async () => {
  world = objectWorld();
  policy = world.source("policy");
  await add(policy);
  start = world.now;
  world.now += MINUTE;
});

describe("in every order of delivery, with each event sent twice", () => {
  test.each([
    ["v1 v2 v3 v4", { status: "current", value: "v4" }],
    ["v1 v2 v3 v1", { status: "current", value: "v1" }],
    ["v1 v2 v3 revoked", { status: "revoked" }],
    ["v1 revoked suspect v2", { status: "current", value: "v2" }],
    ["v1 v2 revoked suspect", { status: "revoked" }],
    ["v1 suspect v2 suspect", { status: "suspect", value: "v2" }],
    ["v1 suspect suspect v1", { status: "current", value: "v1" }],
    ["v1 v1? v2 v2", { status: "current", value: "v2" }],
    ["v1 v2 v1 v1?", { status: "suspect" }],
  ])("%s ends as %j", async (story, expected) => {
    const events = story.split(" ").map((word, index) => [word, index]);
    for (const order of permutations(events)) {
      const key = order.join(" ");
      for (const [word, at] of [...order, ...order.toReversed()]) await send(word, at, { key });
      expect(await read(key), key).toMatchObject(expected);
    }
  });

  test.each(["v2", "revoked", "suspect"])("a tie of v3 with %s is never current", async (rival) => {
    for (const order of permutations([
      ["v1", 1],
      ["v3", 2],
      [rival, 2],
    ])) {
      const key = order.join(" ");
      for (const [word, at] of [...order, ...order]) await send(word, at, { key });
      expect((await read(key)).status, key).toMatch(/suspect|revoked/);
      await send("v4", 3, { key });
      expect(await read(key), key).toMatchObject({ status: "current", value: "v4" });
    }
  });
});

test("an event that cannot be read is not forgotten for a key that has no value yet", async () => {
  expect(await send("nonsense", 2)).toMatchObject({ code: "invalid_request" });
  await send("v1", 1);
  expect(await read()).toMatchObject({ status: "suspect" });
  await send("v2", 2);
  expect(await read()).toMatchObject({ status: "current", value: "v2" });
});

describe("an event that is dated four minutes ahead", () => {
  test.each(["revoked", "v3", "suspect"])("does not outrank an honest %s", async (word) => {
    await send("v1", 1);
    expect(await send("v2", 300)).toMatchObject({ outcome: "applied" });
    const ahead = await plan();
    world.now += 1000;
    expect(await send(word, 61)).toMatchObject({ outcome: "suspect", settled: true });
    expect(await ahead.gate()).toBe(SUSPECT);
    await world.pass(5 * MINUTE);
    await send("v2", 300);
    expect(await ahead.gate()).toBe(SUSPECT);
    await send("v4", 361);
    expect(await read()).toMatchObject({ status: "current", value: "v4" });
  });

  test("does not undo a revocation that overtook it", async () => {
    await send("revoked", 59);
    await send("v2", 298);
    expect(await read()).toMatchObject({ status: "revoked" });
  });

  test("gives way to the API, and stays behind it when it comes again", async () => {
    await send("v2", 300);
    await observe("v3", { observedAt: iso(world.now) });
    await send("v2", 300);
    expect(await read()).toMatchObject({ status: "current", value: "v3" });
  });

  test("is no trouble for a sender whose clock is always fast", async () => {
    for (const [index, word] of ["v1", "revoked", "v2"].entries()) await send(word, 300 + index);
    await send("v1", 300);
    expect(await read()).toMatchObject({ status: "current", value: "v2" });
  });
});

describe("no waiver covers a change that was heard of", () => {
  const suspicions = {
    "a webhook": () => send("suspect", 60),
    "a webhook with the old version": () => send("v1?", 60),
    "the API": () => observe("suspect"),
  };
  const cases = Object.keys(suspicions).flatMap((by) => [59.999, 60, 30].map((at) => [by, at]));
  test.each(cases)("suspect by %s at 60, and a new version dated %d", async (by, at) => {
    await send("v1", 1);
    const [first, second] = [await plan("orders"), await plan("later")];
    await suspicions[by]();
    await waive();
    expect(await first.gate()).toBe(ALLOWED);
    await send("v2", at);
    expect(await first.gate()).not.toBe(ALLOWED);
    await waive("later").catch(() => {});
    expect(await second.gate()).not.toBe(ALLOWED);
    expect(await read()).toMatchObject({ status: "suspect" });
  });

  test.each([
    ["a tie", () => send("v2", 1)],
    ["a tie with a revocation", () => send("revoked", 1)],
    ["an event that cannot be read", () => send("nonsense", 2)],
    ["a body that names no key", () => world.webhook("policy", standard(SECRET, "?", world.now))],
    ["a write that is refused", () => observe("v2", { expectedGeneration: 7 }).catch(() => {})],
  ])("%s ends a waiver, and bars the next", async (_, change) => {
    await send("v1", 1);
    const old = await plan();
    await observe("suspect");
    await waive();
    await change();
    await send("suspect", 59);
    expect(await old.gate()).toBe(SUSPECT);
    await expect(waive()).rejects.toThrow(/no waiver covers/);
    world.now += 1000;
    await send("v1", 61);
    expect(await old.gate()).toBe(ALLOWED);
  });
});

describe("the API beside webhooks", () => {
  test("a reading that changed nothing still outranks an older webhook", async () => {
    await send("v1", 1);
    await observe("v1");
    expect(await send("v2", 2)).toMatchObject({ outcome: "late" });
  });

  test("a reading that is older than a webhook does not undo it", async () => {
    await send("revoked", 50);
    expect(await observe("v1", { observedAt: iso(start) })).toMatchObject({ changed: false });
    expect(await read()).toMatchObject({ status: "revoked" });
  });

  test("the revocation of an unknown key is refused, and still counts", async () => {
    await expect(observe("revoked")).rejects.toThrow(/Observe it first/);
    expect(await send("v1", 1)).toMatchObject({ outcome: "late" });
  });

  test("a fact that was sent as a digest takes its value later", async () => {
    const { observation } = await policy("observe", { key: "other", version: "v1", value: "v1" });
    await observe("v1", { value: undefined, digest: observation.digest });
    await observe("v1");
    expect(await read()).toMatchObject({ generation: 1, value: "v1" });
  });
});

describe("a restore", () => {
  const places = {
    here: async () => "policy",
    "after a deletion": async () => (await policy("remove", {})) && (await add(policy)) && "policy",
    elsewhere: async () => (await add(world.source("copy"))) && "copy",
  };
  describe.each(Object.keys(places))("%s", (place) => {
    test("lets no older event bring back what was revoked, nor a generation", async () => {
      await send("v1", 1);
      const page = await policy("export", {});
      for (const key of ["limit", "new"]) {
        await send("v2", 2, { key });
        await send("revoked", 3, { key });
      }
      const { generation } = await read();
      const to = await places[place]();
      const source = world.source(to);
      await source("restore", { page });
      for (const key of ["limit", "new"]) {
        for (const [word, at] of [
          ["v1", 1],
          ["v2", 2],
          ["v1", 1],
        ]) {
          await send(word, at, { key, to });
          expect((await read(key, source)).status).not.toBe("current");
        }
        world.now += 1000;
        await send("v3", (world.now - start) / 1000, { key, to });
        expect(await read(key, source)).toMatchObject({ status: "current", value: "v3" });
        expect((await read(key, source)).generation).toBeGreaterThan(generation);
      }
    });
  });

  test("here takes the newest event again, and waives nothing that it outdated", async () => {
    await send("v1", 1);
    const page = await policy("export", {});
    await send("v2", 2);
    await policy("restore", { page });
    await plan();
    await expect(waive()).rejects.toThrow(/no waiver covers/);
    await send("v2", 2);
    expect(await read()).toMatchObject({ status: "current", value: "v2" });
  });

  test("leaves a fact that has not changed open to a waiver", async () => {
    await send("v1", 1);
    await policy("restore", { page: await policy("export", {}) });
    const restored = await plan();
    await waive();
    expect(await restored.gate()).toBe(ALLOWED);
  });

  test.each([
    ["before that date", 0, {}],
    ["after that date", 5 * MINUTE, {}],
    ["from an export without eventFrom", 0, { eventFrom: undefined }],
  ])("of an event dated ahead, %s, lets a true one end a waiver", async (_, waitMs, older) => {
    await send("v1", 240);
    const page = await policy("export", {});
    Object.assign(page.facts[0], older);
    world.now += waitMs;
    await add(world.source("copy"));
    await world.source("copy")("restore", { page });
    const restored = await planOn(world, "copy", "limit", { lineage: "orders" });
    const waiver = { source: "copy", key: "limit", forMs: MINUTE, reason: "It is down." };
    await world.lineage("orders")("waive", waiver);
    expect(await restored.gate()).toBe(ALLOWED);
    expect(await send("revoked", 61, { to: "copy" })).toMatchObject({ outcome: "suspect" });
    expect(await restored.gate()).toBe(SUSPECT);
  });

  test("of a write through the API cannot order a webhook dated just before it", async () => {
    await observe("v1");
    await add(world.source("copy"));
    await world.source("copy")("restore", { page: await policy("export", {}) });
    expect(await send("v2", 54, { to: "copy" })).toMatchObject({ outcome: "late" });
    expect(await send("revoked", 58, { to: "copy" })).toMatchObject({ outcome: "suspect" });
  });

  test("does not let a write through the API win by coming again", async () => {
    await observe("v1");
    const page = await policy("export", {});
    const dated = { observedAt: iso(world.now) };
    await observe("v2", { eventId: "e2" });
    world.now += MINUTE;
    await observe("v3");
    await policy("restore", { page });
    for (const again of [{ eventId: "e2" }, dated]) await observe("v2", again);
    expect(await read()).toMatchObject({ status: "suspect" });
  });

  test("under a clock that is behind gives no generation twice", async () => {
    await send("v1", 1);
    await policy("restore", { page: await policy("export", {}) });
    const page = await policy("export", {});
    const { observation } = await observe("v2");
    world.aheadMs["source/copy"] = -1;
    await world.source("copy")("restore", { page });
    expect((await read("limit", world.source("copy"))).generation).toBeGreaterThan(
      observation.generation,
    );
  });

  test("of the store itself, many times over, gives rising generations and no old event a say", async () => {
    await send("v1", 1);
    let last = 1;
    for (let count = 0; count < 40; count++) {
      await policy("restore", {});
      const { generation } = await read();
      expect(generation > last && Number.isSafeInteger(generation)).toBe(true);
      last = generation;
    }
    await send("v2", 2);
    expect(await read()).toMatchObject({ status: "suspect", value: "v2" });
  });

  test("outdates a plan from before it", async () => {
    await send("v1", 1);
    const old = await plan();
    await policy("restore", { page: await policy("export", {}) });
    await observe("v1");
    expect(await old.gate()).toBe(STALE);
  });
});

describe("event ids", () => {
  const kept = () => world.db("source/policy").all("select count(*) as n from seen_events")[0].n;
  const other = (index) =>
    policy("observe", { key: "other", version: "v", value: 1, eventId: `o${index}` });

  test("are dropped with age and past their number", async () => {
    for (let index = 0; index < 6; index++) await other(index);
    world.now += KEPT_MS.eventId;
    for (let index = 6; index < 9; index++) await other(index);
    expect(kept()).toBe(3);
    world
      .db("source/policy")
      .all("update seen_events set number = number + ? where event_id = 'o8'", [
        SOURCE_LIMITS.eventIds,
      ]);
    await other(9);
    expect(kept()).toBe(2);
  });

  test("that were dropped do not let a repeat win", async () => {
    const dated = { eventId: "dated", observedAt: iso(world.now) };
    await observe("v1", dated);
    world.now += 1000;
    for (let index = 0; index < SOURCE_LIMITS.eventsPerKey; index++)
      await observe("v2", { eventId: `e${index}` });
    await observe("suspect");
    world.now += KEPT_MS.eventId;
    for (let index = 0; index < 10; index++) await other(index);
    expect(kept()).toBe(10);
    await observe("v1", dated);
    await observe("v2", { eventId: "e3" });
    expect(await read()).toMatchObject({ status: "suspect", value: "v2" });
  });
});

test("after the clock went back, a write from the wrong time does not make a revocation late", async () => {
  world.aheadMs["source/policy"] = 60 * MINUTE;
  await observe("v1");
  const old = await plan();
  world.aheadMs["source/policy"] = 0;
  await read();
  world.now += 1000;
  expect(await send("revoked", 61)).toMatchObject({ outcome: "applied" });
  expect(await old.gate()).toBe(STALE);
});

test("a store of version 0.1 keeps the order of its events", () => {
  const db = openDatabase();
  for (const statement of migrations[0]) db.all(statement);
  db.all(
    `insert into facts (key, version, digest, generation, state, observed_at, stamp, event_at, written_at, dropped)
     values ('a', 'v1', 'd', 1, 'current', 0, 1, 5.5, null, 0), ('b', 'v1', 'd', 2, 'revoked', 0, 1, null, 7, 0)`,
  );
  for (const statement of migrations.slice(1).flat()) db.all(statement);
  expect(db.all("select key, event_from, written_at, said from event_order")).toEqual([
    { key: "a", event_from: 5.5, written_at: null, said: "dv1" },
    { key: "b", event_from: null, written_at: 7, said: "revoked" },
  ]);
  db.close();
});
