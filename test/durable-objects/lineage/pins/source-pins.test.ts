import { beforeEach, expect, test, vi } from "vitest";
import { digest } from "#core/digest.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

const EFFECT = { effect: 1, target: "payments", operation: "refund" };
const ENOUGH = { while: "value.balance >= 40" };
const AFTER_HOLD_MS = 20_000;

let world;
let shop;
let lineage;
/** What each hold and delivery answered, as text. */
let answers;
let generations;
beforeEach(async () => {
  // Every lost call is logged.
  vi.spyOn(console, "error").mockImplementation(() => {});
  world = objectWorld();
  [shop, lineage, answers, generations] = [world.source("shop"), world.lineage("a"), [], {}];
  world.network = async (_, send) => answers[answers.push(await send()) - 1];
  await shop("put", { kind: "push" });
  await set({ balance: 900 });
});

async function set(value, key = "order", content = { value }) {
  const expectedGeneration = generations[key] ?? 0;
  const version = `v${expectedGeneration + 1}`;
  const answer = await shop("observe", { key, version, ...content, expectedGeneration });
  generations[key] = answer.observation.generation;
}
const on = (narrowing, key = "order") => ({
  source: "shop",
  key,
  generation: generations[key],
  ...narrowing,
});
const publish = async (id, ...dependencies) =>
  (await lineage("publish", { artifact: { id, kind: "plan", payload: 1, dependencies } })).artifact;
const decide = (id, more = {}) =>
  lineage("gateOnce", { artifact: { id, revision: 1 }, ...EFFECT, ...more });
const gate = async (id, more?) => (await decide(id, more)).code ?? "allowed";
const count = (id, table) => world.sql(id, `select count(*) as n from ${table}`)[0].n;

/** Has the source answer as one from before narrow pins would, and deliver nothing. */
function withholdValues() {
  world.network = async ({ call }, send) => {
    if (call !== "hold") throw new Error("lost");
    const answer = JSON.parse(await send());
    return JSON.stringify({ ...answer, value: { ...answer.value, values: undefined } });
  };
}

test("a delivery carries the value, so the pin is judged before the change settles", async () => {
  await publish("plan", on(ENOUGH));
  world.calls.length = 0;
  await set({ balance: 50 });
  expect(await gate("plan")).toBe("allowed");
  await set({ balance: 12 });
  expect((await decide("plan")).changed[0].diff).toEqual([{ path: "/balance", from: 900, to: 12 }]);
  expect(world.calls.map(({ call }) => call)).toEqual(["deliver", "deliver"]);
});

test("a retired plan whose pin broke for a moment is still stale after a restore", async () => {
  const a = lineageIn(world);
  const plan = await publish("plan", on(ENOUGH));
  // This keeps the lineage subscribed, so that it sees each version.
  await publish("other", on({ while: "value.balance >= 0" }));
  const page = await a.backUp();
  await lineage("retire", { id: "plan", revision: 1 });
  await set({ balance: 12 });
  await set({ balance: 900 });
  expect(await a.status(plan)).toBe("stale");
  await world.pass(NARROWING_LIMITS.recentValueMs + AFTER_HOLD_MS);
  await a.restore(page);
  await gate("other");
  expect(await a.status(plan)).toBe("stale");
});

test("a whole pin brings no value to the lineage, and its diff is asked of the source", async () => {
  await set({ n: 1 }, "other");
  await publish("plan", on({}), on({ fields: ["/n"] }, "other"));
  await set({ balance: 12 });
  expect(answers.join()).not.toContain("balance");
  expect((await decide("plan")).changed[0].diff).toEqual([{ path: "/balance", from: 900, to: 12 }]);
  expect(count("lineage/a", "fact_values")).toBe(1);
  withholdValues();
  expect((await decide("plan")).detail).toContain("changed from v1 to v2.");
});

test("the value that was read is fetched from the source while it is recent", async () => {
  const [first, second] = [on({ except: ["/note"] }), on({ fields: ["/balance"] })];
  await set({ balance: 900, note: "b" });
  await world.pass(NARROWING_LIMITS.recentValueMs - 1);
  expect((await publish("plan", first)).status).toBe("fresh");
  const read = on(ENOUGH);
  await set({ balance: 900, note: "c" });
  await world.pass(3 * NARROWING_LIMITS.recentValueMs);
  expect(count("source/shop", "past_values")).toBe(0);
  expect((await publish("kept-here", second)).status).toBe("fresh");
  lineage = world.lineage("b");
  expect((await publish("late", read)).cause).toMatchObject({ failure: "no_value" });
});

test("a source keeps few large values of a fact, and a bounded number of small ones", async () => {
  const { largeValueBytes, largeValueGenerations, recentGenerations } = NARROWING_LIMITS;
  for (let n = 0; n < 12; n++) await set(`${n}`.padEnd(largeValueBytes));
  expect(count("source/shop", "past_values")).toBe(1 + largeValueGenerations);
  for (let n = 0; n < recentGenerations + 5; n++) await set(n);
  expect(count("source/shop", "past_values")).toBe(recentGenerations);
});

test("a harmful version that the lineage saw counts, though it came without its value", async () => {
  await publish("whole", on({}));
  const read = on(ENOUGH);
  await set({ balance: 12 });
  await set({ balance: 900 });
  expect((await publish("plan", read)).cause).toMatchObject({ failure: "condition_false" });
});

test.each([
  [50, "allowed"],
  [12, "artifact_stale"],
])("a pin is suspect until its value arrives, here %i", async (balance, verdict) => {
  await publish("plan", on(ENOUGH));
  withholdValues();
  await set({ balance });
  await world.pass(AFTER_HOLD_MS);
  expect((await decide("plan")).suspect[0].cause).toContain("has not arrived");
  const reads = [{ source: "shop", key: "order", version: "v2" }];
  expect(await gate("plan", { reads })).toBe("dependency_unverified");
  const { artifact } = await lineage("getArtifact", { id: "plan", revision: 1 });
  expect([artifact.status, artifact.dependencies[0].status]).toEqual(["suspect", "suspect"]);
  world.abort("lineage/a");
  expect(await gate("plan")).toBe("dependency_unverified");
  world.network = undefined;
  expect(await gate("plan")).toBe(verdict);
  expect((await lineage("checkIntegrity", {})).problems).toEqual([]);
});

test("a pin that is made while no value comes is suspect, and its fields are checked later", async () => {
  withholdValues();
  expect((await publish("plan", on(ENOUGH))).status).toBe("suspect");
  await publish("typo", on({ fields: ["/balanse"] }));
  world.network = undefined;
  expect([await gate("plan"), await gate("typo")]).toEqual(["allowed", "artifact_stale"]);
});

test("values that do not fit in one hold come in the next", async () => {
  const keys = Array.from({ length: 7 }, (_, n) => `large-${n}`);
  for (const key of keys) await set({ balance: 900, text: "x".repeat(250_000) }, key);
  expect((await publish("plan", ...keys.map((key) => on(ENOUGH, key)))).status).toBe("fresh");
  expect(answers).toHaveLength(2);
  for (const answer of answers) expect(answer.length).toBeLessThan(NARROWING_LIMITS.sentValueBytes);
});

test("an idle lineage stays subscribed, and hears when its narrow pin breaks", async () => {
  await publish("plan", on(ENOUGH));
  for (const balance of [800, 700, 12]) {
    await world.pass(AFTER_HOLD_MS);
    await set({ balance });
  }
  await world.pass(AFTER_HOLD_MS);
  expect(count("lineage/a", "revisions where cause is not null")).toBe(1);
});

test("a version without a value breaks the pin", async () => {
  await publish("plan", on({ while: "true" }));
  await set(undefined, "order", { digest: digest("value", 1) });
  expect((await decide("plan")).changed).toMatchObject([{ failure: "no_value" }]);
});

test("a new incarnation breaks the pin, and equal content carries it forward", async () => {
  const read = on(ENOUGH);
  await publish("plan", read);
  await shop("remove", {});
  await shop("put", { kind: "push" });
  generations = {};
  await set({ balance: 900 });
  expect((await decide("plan")).changed).toMatchObject([{ reason: "source_replaced" }]);
  expect((await publish("late", read)).status).toBe("stale");
  expect((await lineage("carryForward", { id: "plan" })).artifact.status).toBe("fresh");
});
