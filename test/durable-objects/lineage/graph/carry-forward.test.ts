import { expect, test } from "vitest";
import { codeOf, lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

/** A person's decision, two plans above a policy. `replan` publishes the same plans on a new read. */
async function decided(action = "human") {
  const a = lineageIn(objectWorld());
  const replan = async (...reads) => a.publish("plan", [await a.publish("report", reads)]);
  await a.publish("decision", [await replan(await a.observe("policy", "v1"))], { action });
  async function carry() {
    const { items } = await a.call("reconcile", {});
    const advised = items.find(({ artifact }) => artifact.id === "decision").canCarryForward;
    return [advised, await codeOf(a.call("carryForward", { id: "decision" }))];
  }
  return { a, replan, carry };
}

test("a person's decision is carried only while every fact under it has its content", async () => {
  const { a, replan, carry } = await decided();
  for (let round = 0; round < 2; round++) {
    await replan(await a.observe("policy", "v2"));
    expect(await carry()).toEqual([false, "cannot_carry_forward"]);
    await replan(await a.observe("policy", "v1"));
    expect(await carry()).toEqual([true, "allowed"]);
  }
});

test("a replan that drops the fact does not free a person's decision from it", async () => {
  const { a, replan, carry } = await decided();
  await a.observe("policy", "v2");
  await a.observe("policy", "v1");
  await replan();
  expect(await carry()).toEqual([false, "cannot_carry_forward"]);
});

test("a replan that narrows the pin does not free a person's decision from the fact", async () => {
  const { a, replan, carry } = await decided();
  await a.observe("policy", "v2");
  const read = await a.observe("policy", "v1");
  await replan({ ...read, pin: { while: "true" } });
  expect(await carry()).toEqual([false, "cannot_carry_forward"]);
  await replan(read, { ...read, pin: { while: "true" } });
  expect(await carry()).toEqual([true, "allowed"]);
});

test("a person's decision on a narrow pin is carried onto that pin, and no other", async () => {
  const a = lineageIn(objectWorld());
  const replan = async (condition) =>
    a.publish("plan", [{ ...(await a.observe("policy", "v1")), pin: { while: condition } }]);
  await a.publish("decision", [await replan("value == 'v1'")], { action: "human" });
  await a.observe("policy", "v2");
  await replan("true");
  expect(await codeOf(a.call("carryForward", { id: "decision" }))).toBe("cannot_carry_forward");
  await replan("value == 'v1'");
  expect(await codeOf(a.call("carryForward", { id: "decision" }))).toBe("allowed");
});

test("other work is carried onto the same plan, whatever changed under that", async () => {
  const { a, replan, carry } = await decided("replan");
  await replan(await a.observe("policy", "v2"));
  expect(await carry()).toEqual([true, "allowed"]);
});

test("a key neither waives nor pins anew a fact of a source outside its prefixes", async () => {
  const world = objectWorld();
  const source = world.source("b-policy");
  await source("put", { kind: "push" });
  const set = async (version, expectedGeneration, more) =>
    (
      await source("observe", {
        key: "limit",
        version,
        value: version,
        expectedGeneration,
        ...more,
      })
    ).observation;
  await lineageIn(world, "a-1").publish("plan", [await set("v1")]);
  await set("v2", 1);
  await set("v1", 2);
  const key = (more) =>
    world.lineage("a-1", { id: "k", name: "k", scopes: ["admin"], prefixes: ["a-"], ...more });
  const reader = key({ readPrefixes: ["b-"] });
  const advice = async (call) => (await call("reconcile", {})).items[0].canCarryForward;
  expect([await advice(key()), await advice(reader)]).toEqual([false, true]);
  expect(await codeOf(key()("carryForward", { id: "plan" }))).toBe("forbidden");
  expect(await codeOf(reader("carryForward", { id: "plan" }))).toBe("allowed");

  await set("v1", 3, { status: "suspect" });
  const fact = { source: "b-policy", key: "limit", forMs: 1000, reason: "down" };
  for (const call of ["waive", "endWaiver"]) {
    expect(await codeOf(reader(call, fact))).toBe("forbidden");
    expect(await codeOf(key({ prefixes: ["a-", "b-"] })(call, fact))).toBe("allowed");
  }
});
