import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { versionOf } from "#client/reading.ts";
import { digest } from "#core/digest.ts";
import { LIMITS } from "#core/limits.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { startOrigin } from "#test/support/origin.ts";
import { planOn, typesIn } from "#test/support/plans.ts";

const origin = await startOrigin();
const elsewhere = await startOrigin({ "*": { body: "30 days" } });
afterAll(() => Promise.all([origin.close(), elsewhere.close()]));
const SETTINGS = {
  kind: "url",
  url: `${origin.url}/terms`,
  predicate: "url_etag",
  everyMs: 60_000,
};

let world;
let terms;
const serve = (page) => Object.assign(origin.pages, { "/terms": page });
const status = async () => (await terms("status", {})).source;
async function cron() {
  await terms("wake", { delayMs: 0 });
  await world.pass(1000);
}
async function watched(settings) {
  await terms("put", { ...SETTINGS, ...settings });
  return planOn(world, "terms", "content");
}
beforeEach(() => {
  world = objectWorld();
  terms = world.source("terms");
  origin.requests.length = 0;
  serve({ headers: { etag: '"1"' }, body: "30 days" });
});

test("one source is one fetch, however many lineages read it and however often it is woken", async () => {
  await terms("put", SETTINGS);
  const plans = await Promise.all(
    ["a", "b", "c"].map((lineage) => planOn(world, "terms", "content", { lineage })),
  );
  expect(origin.requests).toHaveLength(1);
  serve({ headers: { etag: '"2"' }, body: "14 days" });
  await terms("wake", { delayMs: 10 });
  await cron();
  expect(origin.requests.map(({ headers }) => headers["if-none-match"])).toEqual([
    undefined,
    '"1"',
  ]);
  for (const plan of plans) expect(await plan.gate()).toBe("artifact_stale");
});

test("a page that cannot be checked is suspect, is left alone as asked, and then passes again", async () => {
  const plan = await watched();
  serve({ status: 429, headers: { "retry-after": "30" } });
  await cron();
  expect(await plan.gate()).toBe("dependency_unverified");
  expect(await status()).toMatchObject({
    suspect: { cause: expect.stringContaining("429") },
    lastCheck: { ok: false },
  });
  serve({ status: 304 });
  await terms("refresh", {});
  expect(origin.requests).toHaveLength(2);
  await world.pass(30_000);
  await cron();
  expect(await plan.gate()).toBe("allowed");
});

test("failed checks date from the first in a row", async () => {
  await watched();
  const checked = async (status) => {
    serve({ status });
    await world.pass(1000);
    return (await terms("refresh", {})).source.lastCheck;
  };
  const [first, second] = [await checked(503), await checked(500)];
  expect(second.at).not.toBe(first.at);
  expect([first.failingSince, second.failingSince]).toEqual([first.at, first.at]);
  expect((await checked(304)).failingSince).toBeUndefined();
  const again = await checked(503);
  expect(again.failingSince).toBe(again.at);
  world.now -= 3_600_000;
  const afterStep = await checked(503);
  expect(Date.parse(afterStep.failingSince)).toBeLessThanOrEqual(Date.parse(afterStep.at));
});

test("checks that were failing under version 0.1 get no start, until one has passed", async () => {
  await watched();
  const checked = async (status) => {
    serve({ status });
    return (await terms("refresh", {})).source.lastCheck;
  };
  await checked(503);
  world
    .db("source/terms")
    .all("update source set watch = json_remove(watch, '$.lastCheck.failingSince')");
  world.abort("source/terms");
  const later = await checked(503);
  expect([later.ok, later.failingSince]).toEqual([false, undefined]);
  await checked(304);
  const again = await checked(503);
  expect(again.failingSince).toBe(again.at);
});

test("a failed check of a daily page is tried again at growing waits, without Cron", async () => {
  const plan = await watched({ everyMs: 86_400_000 });
  serve({ status: 503 });
  await cron();
  const requestsAfter = async (ms) => {
    await world.pass(ms);
    return origin.requests.length;
  };
  expect([
    await requestsAfter(30_000),
    await requestsAfter(30_000),
    await requestsAfter(30_000),
  ]).toEqual([3, 3, 4]);
  serve({ status: 304 });
  expect(await requestsAfter(7_200_000)).toBe(5);
  expect(await plan.gate()).toBe("allowed");
});

test("a connection that is dropped once raises no suspicion", async () => {
  const plan = await watched();
  serve((_, response) => {
    serve({ status: 304 });
    response.destroy();
  });
  await cron();
  expect(await plan.gate()).toBe("allowed");
});

test("a page that is gone is revoked, and is a new fact when it returns", async () => {
  const plan = await watched();
  serve({ status: 404 });
  expect(await terms("refresh", {})).toMatchObject({ changed: true, settled: true });
  serve({ body: "30 days" });
  await cron();
  expect(await plan.gate()).toBe("artifact_stale");
  expect(await (await planOn(world, "terms", "content")).gate()).toBe("allowed");
});

test("a plan made before the page was ever read never becomes fresh", async () => {
  serve({ status: 503 });
  const plan = await watched();
  expect(await plan.gate()).toBe("dependency_unverified");
  serve({ body: "30 days" });
  await cron();
  expect(await plan.gate()).toBe("artifact_stale");
});

test("with Cron dead the fact turns suspect, even under a hold, and says so in history", async () => {
  const plan = await watched({ maxAgeMs: 2000 });
  await world.pass(1000);
  world.schedule.clear();
  world.now += 1000;
  expect(await plan.gate()).toBe("dependency_unverified");
  await world.pass(2000);
  expect(typesIn(world, "source/terms")).toContain("fact.suspect");
  expect(world.schedule.get("terms")).toBe(60_000);
  await cron();
  expect(await plan.gate()).toBe("allowed");
});

test("a slow check that ends after a later one is dropped", async () => {
  await watched();
  const stop = barrier();
  serve(() => stop.wait({ body: "30 days" }));
  const slow = terms("refresh", {});
  await stop.reached;
  serve({ body: "14 days" });
  await terms("refresh", {});
  const plan = await planOn(world, "terms", "content");
  stop.open();
  await slow;
  expect(await plan.gate()).toBe("allowed");
});

test("pointing a source elsewhere outdates its plans and leaves its headers behind", async () => {
  const plan = await watched({ headers: { authorization: "Bearer s3cret" } });
  await terms("put", { ...SETTINGS, everyMs: 5000 });
  await world.pass(1000);
  expect(origin.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill("Bearer s3cret"),
  );
  expect(await plan.gate()).toBe("allowed");
  expect(JSON.stringify([await status(), await terms("export", {}), world.history])).not.toContain(
    "s3cret",
  );

  await terms("put", { ...SETTINGS, url: elsewhere.url });
  expect(await plan.gate()).toBe("artifact_stale");
  await world.pass(1000);
  expect(elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  await terms("remove", {});
  await world.pass(1000);
  expect(world.schedule.get("terms")).toBeUndefined();
});

test("a page that differs on every reading gets advice", async () => {
  serve(() => ({ body: `30 days, as of ${world.now}` }));
  await watched();
  for (let check = 0; check < 3; check++) await cron();
  expect((await status()).advice.join()).toMatch(/hash of the body.*selector/);
});

describe("a source that keeps its value", () => {
  const KEEP = { predicate: "url_content", keepValue: true };
  const json = (value) =>
    serve({
      headers: { "content-type": "application/json" },
      body: JSON.stringify(value, null, 1),
    });
  const content = async () => (await terms("read", { keys: ["content"] })).observations[0];

  test.each([
    [undefined, { refunds: { days: 30, by: "secret-courier" }, at: null }],
    ["/refunds", { days: 30, by: "secret-courier" }],
    ["/at", null],
  ])(
    "gives the value at %j with that value's digest, and keeps it out of history",
    async (pointer, value) => {
      json({ refunds: { days: 30, by: "secret-courier" }, at: null });
      await watched({ ...KEEP, pointer });
      expect(await content()).toMatchObject({
        value,
        digest: digest("value", value),
        version: versionOf({ value }),
      });
      await world.pass(1000);
      expect(
        JSON.stringify([world.history, await status(), await terms("export", {})]),
      ).not.toContain("secret-courier");
    },
  );

  test("keeps it through an outage, replaces it at a change, and drops it with the page", async () => {
    json({ days: 30 });
    const plan = await watched(KEEP);
    serve({ status: 503 });
    await cron();
    expect(await content()).toMatchObject({ status: "suspect", value: { days: 30 } });
    serve({ headers: { "content-type": "text/yaml" }, body: "days: 14" });
    await cron();
    expect(await content()).toMatchObject({ generation: 2, value: { days: 14 } });
    expect(await plan.gate()).toBe("artifact_stale");
    serve({ status: 404 });
    await cron();
    expect(await content()).not.toHaveProperty("value");
  });

  test("lets a narrow pin outlast a harmless change, and a gate's read match by value", async () => {
    json({ days: 30, note: "a" });
    const whole = await watched(KEEP);
    const orders = world.lineage("orders");
    const content = { source: "terms", key: "content" };
    const dependencies = [{ ...content, generation: 1, fields: ["/days"] }];
    await orders("publish", { artifact: { id: "narrow", kind: "plan", payload: 0, dependencies } });
    const gate = async (id, value) => {
      const reads = value && [{ ...content, value }];
      const terms = {
        artifact: { id, revision: 1 },
        effect: 1,
        target: "shop",
        operation: "refund",
        reads,
      };
      return (await orders("gateOnce", terms)).allowed;
    };
    expect([
      await gate(whole.id, { note: "a", days: 30 }),
      await gate(whole.id, { days: 30 }),
    ]).toEqual([true, false]);
    json({ days: 30, note: "b" });
    await cron();
    expect(await gate("narrow")).toBe(true);
    json({ days: 14, note: "b" });
    await cron();
    expect(await gate("narrow")).toBe(false);
  });

  test("still notices a change to a value that is too large to keep, and says so", async () => {
    json({ days: 30 });
    const plan = await watched(KEEP);
    json({ days: 30, notes: "x".repeat(LIMITS.valueBytes) });
    await cron();
    expect(await plan.gate()).toBe("artifact_stale");
    expect(await content()).not.toHaveProperty("value");
    expect((await status()).advice.join()).toMatch(/not kept.*smaller part/);
  });

  test("keeps nothing unless asked, and starts anew when that changes", async () => {
    json({ days: 30 });
    const plan = await watched({ predicate: "url_content", pointer: "", keepValue: false });
    expect(await content()).not.toHaveProperty("value");
    await terms("put", { ...SETTINGS, ...KEEP });
    expect(await plan.gate()).toBe("artifact_stale");
    expect((await content()).value).toEqual({ days: 30 });
  });

  test.each([{ predicate: "url_etag" }, { selector: "p" }])("is refused with %j", async (more) => {
    await expect(terms("put", { ...SETTINGS, ...KEEP, ...more })).rejects.toThrow(/keepValue/);
  });
});
