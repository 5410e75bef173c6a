import { beforeEach, describe, expect, test, vi } from "vitest";
import { HOLD_MARGIN_MS } from "#core/hold.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { planOn, typesIn } from "#test/support/plans.ts";

const HOLD_MS = SOURCE_LIMITS.defaultHoldMs;
const HONOURED_MS = HOLD_MS + HOLD_MARGIN_MS;
const V1 = { key: "limit", version: "v1", value: 100 };
const V2 = { key: "limit", version: "v2", value: 50, expectedGeneration: 1 };
const lose = (call, to) => (message, send) =>
  message.call === call && (to ?? message.to) === message.to
    ? Promise.reject(new Error("lost"))
    : send();

let world;
let policy;
let plan;
beforeEach(async () => {
  // Every lost call is logged.
  vi.spyOn(console, "error").mockImplementation(() => {});
  world = objectWorld();
  policy = world.source("policy");
  await policy("put", { kind: "push" });
  await policy("observe", V1);
  plan = await planOn(world, "policy", "limit");
  world.calls.length = 0;
});
const status = async () => (await policy("status", {})).source;

test("a lineage with a hold asks nothing, and asks again once it ends", async () => {
  expect([await plan.gate(), await plan.gate()]).toEqual(["allowed", "allowed"]);
  expect(world.calls).toEqual([]);
  await world.pass(HOLD_MS);
  expect(await plan.gate()).toBe("allowed");
  expect(world.calls.map(({ call }) => call)).toEqual(["hold"]);
});

test("settling calls the holders of that key only, and the idle hear afterwards", async () => {
  for (let index = 0; index < 120; index++)
    await planOn(world, "policy", "limit", { lineage: `idle-${index}` });
  await policy("observe", { key: "other", version: "v1", value: 1 });
  await world.pass(HONOURED_MS);
  const bystander = await planOn(world, "policy", "other", { lineage: "bystander" });
  await plan.gate();
  world.calls.length = 0;

  expect(await policy("observe", V2)).toMatchObject({ changed: true, settled: true });
  expect(world.calls).toEqual([{ from: "source/policy", to: "lineage/orders", call: "deliver" }]);
  expect([await plan.gate(), await bystander.gate()]).toEqual(["artifact_stale", "allowed"]);

  // The denial has asked the source for the values of its diff, which is no delivery.
  const deliveries = () => world.calls.filter(({ call }) => call !== "values");
  await world.pass(501);
  expect(deliveries().length).toBeLessThan(121);
  world.abort("source/policy");
  await world.pass(5000);
  expect(deliveries()).toHaveLength(121);
  expect(typesIn(world, "lineage/idle-119")).toContain("fact.changed");
  // Nothing live rests on the source in the idle lineages, so they are forgotten.
  expect(await status()).toMatchObject({ subscribers: 2, catchingUp: false });
});

test("an idle subscriber that was down is told when it is back", async () => {
  await world.pass(HONOURED_MS);
  world.network = lose("deliver");
  expect(await policy("observe", V2)).toMatchObject({ settled: true });
  await world.pass(10_000);
  expect(typesIn(world, "lineage/orders")).not.toContain("fact.changed");
  world.network = undefined;
  await world.pass(60_000);
  expect(typesIn(world, "lineage/orders")).toContain("fact.changed");
});

test.each([
  ["a key that the lineage knows", "orders"],
  ["a lineage's first pin", "newcomer"],
])("a delivery that overtakes a hold's answer wins, for %s", async (_, lineage) => {
  await world.lineage(lineage)("observe", { key: "own", version: "v1", value: 1 });
  await world.pass(HONOURED_MS);
  const stop = barrier();
  world.network = async ({ call }, send) => {
    const answer = await send();
    if (call === "hold") await stop.wait();
    return answer;
  };
  const publishing = planOn(world, "policy", "limit", { lineage, generation: 1 });
  await stop.reached;
  expect(await policy("observe", V2)).toMatchObject({ settled: true });
  stop.open();
  expect(await (await publishing).gate()).toBe("artifact_stale");
});

test("a hold that runs out while the gate waits for it is not used", async () => {
  await world.pass(HONOURED_MS);
  const stop = barrier();
  world.network = async ({ call }, send) => {
    if (call === "deliver") throw new Error("lost");
    const answer = await send();
    await stop.wait();
    return answer;
  };
  const gating = plan.gate();
  await stop.reached;
  world.now += HONOURED_MS;
  expect(await policy("observe", V2)).toMatchObject({ settled: true });
  stop.open();
  expect(await gating).toBe("artifact_stale");
});

test("a delivery that comes after a later one moves nothing back", async () => {
  const stop = barrier();
  world.network = async (_, send) => {
    world.network = undefined;
    await stop.wait();
    return send();
  };
  const slow = policy("observe", { key: "limit", status: "suspect", expectedGeneration: 1 });
  await stop.reached;
  await policy("observe", V2);
  const next = await planOn(world, "policy", "limit");
  stop.open();
  await slow;
  expect([await plan.gate(), await next.gate()]).toEqual(["artifact_stale", "allowed"]);
});

test("a hold covers only the keys that its answer named", async () => {
  await policy("observe", { ...V1, key: "other" });
  const other = await planOn(world, "policy", "other");
  await world.pass(HONOURED_MS);
  world.network = lose("deliver");
  expect(await policy("observe", V2)).toMatchObject({ settled: true });
  expect([await other.gate(), await plan.gate()]).toEqual(["allowed", "artifact_stale"]);
});

test("a lineage that needed nothing stays subscribed if it takes a hold meanwhile", async () => {
  await world.pass(HONOURED_MS);
  await policy("observe", V2);
  const stop = barrier();
  world.network = async (_, send) => {
    world.network = undefined;
    return stop.wait(await send());
  };
  const sweeping = world.pass(1000);
  await stop.reached;
  const next = await planOn(world, "policy", "limit");
  stop.open();
  await sweeping;
  await policy("observe", { ...V1, version: "v3", expectedGeneration: 2 });
  expect(await next.gate()).toBe("artifact_stale");
});

test("with no hold and no answer, the gate denies", async () => {
  await world.pass(HOLD_MS);
  world.network = lose("hold");
  expect(await plan.gate()).toBe("dependency_unverified");
  world.network = undefined;
  expect(await plan.gate()).toBe("allowed");
});

describe("a holder that cannot be reached", () => {
  let change;
  beforeEach(async () => {
    world.network = lose("deliver");
    const answer = await policy("observe", V2);
    expect(answer).toMatchObject({ changed: true, settled: false });
    change = answer.change;
  });

  test("is waited out, for the margin longer than it can use its hold", async () => {
    expect((await status()).unsettled).toMatchObject({ holders: 1 });
    await world.pass(HONOURED_MS - 1);
    expect(await policy("settle", { change })).toMatchObject({ settled: false });
    await world.pass(1);
    expect(await policy("settle", { change })).toMatchObject({ settled: true });
    expect(await plan.gate()).toBe("artifact_stale");
  });

  test("is tried again by the alarm", async () => {
    world.network = undefined;
    await world.pass(1000);
    expect((await status()).unsettled).toBeUndefined();
    expect(await plan.gate()).toBe("artifact_stale");
  });

  test("keeps a no-op and a write to another key unsettled too", async () => {
    expect(await policy("observe", V2)).toMatchObject({ changed: false, settled: false });
    expect(await policy("observe", { ...V1, key: "other" })).toMatchObject({ settled: false });
    expect(await policy("put", { kind: "push" })).toMatchObject({ settled: false });
  });

  test("refreshes its copy for a pin that is ahead of it", async () => {
    expect(await (await planOn(world, "policy", "limit")).gate()).toBe("allowed");
    expect(await plan.gate()).toBe("artifact_stale");
  });

  test("cannot put settling off by holding another key", async () => {
    await policy("observe", { ...V1, key: "other" });
    await world.pass(HOLD_MS - 1);
    await planOn(world, "policy", "other");
    await world.pass(HOLD_MARGIN_MS + 1);
    expect(await policy("settle", { change })).toMatchObject({ settled: true });
    expect(await plan.gate()).toBe("artifact_stale");
  });
});

describe.each(["source/policy", "lineage/orders"])("%s is aborted", (victim) => {
  test.each([
    ["hold", "before"],
    ["hold", "after"],
    ["deliver", "before"],
    ["deliver", "after"],
    ["nothing", "between"],
  ])("at the call %s, %s", async (step, side) => {
    await world.pass(HONOURED_MS);
    let armed = true;
    const strike = (call, when) => {
      if (!armed || call !== step || when !== side) return;
      armed = false;
      world.abort(victim);
    };
    world.network = async ({ call }, send) => {
      strike(call, "before");
      const answer = await send();
      strike(call, "after");
      return answer;
    };
    const retried = (work) => work().catch(work);
    expect(await retried(plan.gate)).toBe("allowed");
    strike("nothing", "between");
    expect(await retried(() => policy("observe", V2))).toMatchObject({
      settled: true,
      observation: { generation: 2 },
    });
    expect(armed).toBe(false);
    expect(await plan.gate()).toBe("artifact_stale");
  });
});

test("a source that was aborted with a change unsettled still owes it", async () => {
  world.network = lose("deliver");
  await policy("observe", V2);
  world.abort("source/policy");
  expect(await policy("observe", V2)).toMatchObject({ changed: false, settled: false });
});

test("a source that slept through the end of its holds takes back the trouble that it listed", async () => {
  world.network = lose("deliver");
  await policy("observe", V2);
  await world.pass(1000);
  expect(world.listed["source/policy"].troubles).toEqual(["change_unsettled"]);
  world.abort("source/policy");
  world.now += HONOURED_MS;
  await world.pass(5000);
  expect(world.listed["source/policy"].troubles).toEqual([]);
});

test("suspicion, its end and a shorter life all reach a holder at once", async () => {
  await policy("observe", { key: "limit", status: "suspect", expectedGeneration: 1 });
  expect(await plan.gate()).toBe("dependency_unverified");
  await policy("observe", V1);
  expect(await plan.gate()).toBe("allowed");
  await policy("put", { kind: "push", maxAgeMs: 100 });
  world.now += 100;
  expect(await plan.gate()).toBe("dependency_unverified");
});

test("suspicion counts at once in a lineage whose clock is behind the source's", async () => {
  world.aheadMs["source/policy"] = 300;
  await policy("observe", { key: "limit", status: "suspect", expectedGeneration: 1 });
  const first = await planOn(world, "policy", "limit", { lineage: "newcomer" });
  expect([await plan.gate(), await first.gate()]).toEqual(Array(2).fill("dependency_unverified"));
});

describe("a source that is made again", () => {
  test("is deleted only once its holders know, and repeats no generation", async () => {
    world.network = lose("deliver");
    expect(await policy("remove", {})).toMatchObject({ settled: false });
    await world.pass(HONOURED_MS);
    expect(await policy("remove", {})).toMatchObject({ settled: true });
    expect(await plan.gate()).toBe("artifact_stale");
    world.network = undefined;
    await world.pass(60_000);
    expect(world.db("source/policy").all("select * from facts")).toEqual([]);

    await policy("put", { kind: "push" });
    expect((await policy("observe", V1)).observation.generation).toBeGreaterThan(1);
    const late = await planOn(world, "policy", "limit", { lineage: "newcomer", generation: 1 });
    expect([await plan.gate(), await late.gate()]).toEqual(["artifact_stale", "artifact_stale"]);
    expect(await (await planOn(world, "policy", "limit")).gate()).toBe("allowed");
  });

  test("outdates a hold's answer from the incarnation before", async () => {
    await world.pass(HONOURED_MS);
    const stop = barrier();
    world.network = async ({ call }, send) => {
      const answer = await send();
      if (call === "hold") await stop.wait();
      return answer;
    };
    const gating = plan.gate();
    await stop.reached;
    const removing = policy("remove", {});
    await vi.waitFor(() => expect(world.calls.at(-1).call).toBe("deliver"));
    stop.open();
    expect(await removing).toMatchObject({ settled: true });
    expect(await gating).toBe("artifact_stale");
    expect(await plan.gate()).toBe("artifact_stale");
  });

  test("from an export has suspect facts that no old pin matches", async () => {
    await policy("observe", { key: "other", version: "v1", value: 1 });
    const first = await policy("export", { limit: 1 });
    const second = await policy("export", { after: first.next });
    expect([first.facts.length, second.facts.length, second.next]).toEqual([1, 1, null]);
    for (const page of [first, second]) await policy("restore", { page });

    expect(await plan.gate()).toBe("artifact_stale");
    const { observations } = await policy("read", { keys: ["limit", "other"] });
    expect(observations).toMatchObject([{ value: 100, status: "suspect" }, { value: 1 }]);
    const next = await planOn(world, "policy", "limit");
    expect(await next.gate()).toBe("dependency_unverified");
    await policy("observe", V1);
    expect(await next.gate()).toBe("allowed");
  });

  test("refuses an export that was altered, and keeps what it had", async () => {
    const page = await policy("export", {});
    page.facts[0].value = 1000;
    await expect(policy("restore", { page })).rejects.toThrow(/does not match its digest/);
    expect(await plan.gate()).toBe("allowed");
  });

  test("after a rollback in place waits out the holders it may have forgotten", async () => {
    for (const table of ["subscribers", "subscriptions"])
      world.db("source/policy").all(`delete from ${table}`);
    expect(await policy("restore", {})).toMatchObject({ settled: false });
    await world.pass(SOURCE_LIMITS.holdMs + HOLD_MARGIN_MS);
    expect(await policy("settle", {})).toMatchObject({ settled: true });
    expect(await plan.gate()).toBe("artifact_stale");
  });

  test("notices a rollback by itself when history is ahead of it", async () => {
    await world.pass(1000);
    const before = (await status()).incarnation;
    world.history["source/policy"].push({ seq: 99, hash: "sha256:later" });
    await policy("observe", { key: "other", version: "v1", value: 1 });
    await world.pass(1000);
    expect((await status()).incarnation).not.toBe(before);
    expect(await plan.gate()).toBe("artifact_stale");
  });
});

test("writes need the generation, and an eventId is taken once", async () => {
  await expect(policy("observe", { ...V2, expectedGeneration: undefined })).rejects.toThrow(
    /generation 1/,
  );
  await policy("observe", { ...V2, eventId: "e1" });
  await policy("observe", { ...V1, version: "v3", expectedGeneration: 2 });
  expect(await policy("observe", { ...V2, eventId: "e1" })).toMatchObject({
    changed: false,
    observation: { version: "v3" },
  });
  await expect(policy("observe", { ...V1, eventId: "e1" })).rejects.toThrow(/eventId/);
});
