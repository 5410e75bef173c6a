import { expect, test } from "vitest";
import { sealPage } from "#core/backup-page.ts";
import { codeOf, EFFECT, lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

const HOUR = 3_600_000;

test.each([
  ["was an hour ahead", true],
  ["falls an hour behind", false],
])("a clock that %s stops nothing from expiring", async (_, restarts) => {
  const world = objectWorld();
  const a = lineageIn(world);
  const lasting = await a.publish("lasting", [await a.observe("policy", "v1")]);
  const timed = await a.publish("timed", [await a.observe("price", "v1", { validForMs: 60_000 })]);
  const waived = await a.publish("waived", [await a.observe("stock", "v1", { status: "suspect" })]);
  await a.call("waive", { key: "stock", forMs: 60_000, reason: "down" });
  const lease = async () => (await a.call("acquire", a.terms(lasting))).lease.id;
  const use = (leaseId) => codeOf(a.call("gate", { leaseId, effect: EFFECT.effect }));
  const old = await lease();
  world.now -= HOUR;
  if (restarts) world.abort("lineage/a");

  expect(await use(old)).toBe("lease_expired");
  expect([await a.gate(lasting), await a.gate(timed), await a.gate(waived)]).toEqual([
    "allowed",
    "dependency_unverified",
    "dependency_unverified",
  ]);
  await a.observe("price", "v1");
  expect(await a.gate(timed)).toBe("allowed");
  const fresh = await lease();
  await world.pass(61_000);
  expect((await a.call("status", {})).history.pending).toBe(0);
  expect([await use(fresh), await a.gate(timed)]).toEqual([
    "lease_expired",
    "dependency_unverified",
  ]);
  const steps = world.history["lineage/a"].filter(({ type }) => type === "clock.set_back");
  expect(steps).toHaveLength(1);
});

test("a clock that goes back by under a second is waited for", async () => {
  const world = objectWorld();
  const a = lineageIn(world);
  const plan = await a.publish("plan", [await a.observe("price", "v1", { validForMs: 60_000 })]);
  world.now -= 900;
  expect(await a.gate(plan)).toBe("allowed");
});

test("a clock that goes back between the pages of a restore does not fork history", async () => {
  const lost = objectWorld();
  await lineageIn(lost).observe("policy", "v1");
  const { records, digest: _digest, ...page } = await lineageIn(lost).backUp();
  const world = objectWorld();
  Object.assign(world.history, lost.history);
  const a = lineageIn(world);
  const { start: _start, ...rest } = page;
  await a.call("restorePage", { page: sealPage({ ...page, records: [], next: "more" }) });
  world.now -= HOUR;
  const last = a.call("restorePage", { page: sealPage({ ...rest, records, after: "more" }) });
  await expect.poll(() => world.alarmAt("lineage/a")).toBe(world.now);
  await a.recover();
  await last;
  await a.call("flush", {});
  const types = world.history["lineage/a"].map(({ type }) => type);
  expect(types).toContain("lineage.recovered");
  expect(types).not.toContain("history.diverged");
});

async function onSource(settings = {}) {
  const world = objectWorld();
  const source = world.source("s");
  await source("put", { kind: "push", ...settings });
  const { observation } = await source("observe", { key: "limit", version: "v1", value: 1 });
  const a = lineageIn(world);
  return { world, source, a, plan: await a.publish("plan", [observation]) };
}

test.each([[["lineage/a"]], [["source/s"]], [["lineage/a", "source/s"]]])(
  "a change that reaches no holder still settles in time, and denies, after %j went back",
  async (objects) => {
    const { world, source, a, plan } = await onSource();
    for (const id of objects) world.aheadMs[id] = -HOUR;
    expect(await a.gate(plan)).toBe("allowed");
    world.network = ({ call }, send) =>
      call === "deliver" ? Promise.reject(new Error("lost")) : send();
    const change = { key: "limit", version: "v2", value: 2, expectedGeneration: 1 };
    expect((await source("observe", change)).settled).toBe(false);
    world.now += 7000;
    expect((await source("settle", {})).settled).toBe(true);
    expect(await a.gate(plan)).toBe("artifact_stale");
  },
);

test("a source's fact with a maximum age is suspect after the clock went back, until it is read", async () => {
  const { world, source, a, plan } = await onSource({ maxAgeMs: 60_000 });
  world.now -= HOUR;
  expect(await a.gate(plan)).toBe("dependency_unverified");
  await source("observe", { key: "limit", version: "v1", value: 1 });
  expect(await a.gate(plan)).toBe("allowed");
  await world.pass(61_000);
  expect(await a.gate(plan)).toBe("dependency_unverified");
});

test.each([
  ["no store", 0],
  ["no store", 1],
  ["a store", 1],
  ["a store", 2],
])(
  "the hold of a lineage with %s ends if the clock goes back %i readings after its answer",
  async (has, readings) => {
    const world = objectWorld();
    const source = world.source("s");
    await source("put", { kind: "push" });
    const { observation } = await source("observe", { key: "limit", version: "v1", value: 1 });
    const a = lineageIn(world);
    if (has === "a store") await a.observe("own", "v1");
    let [time, left] = [world.now, Infinity];
    const get = () => {
      if (left-- === 0) time -= HOUR;
      return time;
    };
    Object.defineProperty(world, "now", { get });
    world.network = async (_, send) => {
      world.network = ({ call }, later) =>
        call === "deliver" ? Promise.reject(new Error("lost")) : later();
      const answer = await send();
      left = readings;
      return answer;
    };
    const plan = await a.publish("plan", [observation]);
    await source("observe", { key: "limit", version: "v2", value: 2, expectedGeneration: 1 });
    time += 7000;
    expect((await source("settle", {})).settled).toBe(true);
    expect(await a.gate(plan)).toBe("artifact_stale");
  },
);
