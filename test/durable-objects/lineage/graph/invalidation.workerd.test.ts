import { runDurableObjectAlarm } from "cloudflare:test";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { newLineage, ok, sdk, verdict, withPlan } from "#test/support/workerd/api.ts";

const FACTS = ["a", "b", "c", "d", "e", "f"];

const edge = fc.record({
  to: fc.nat(),
  required: fc.integer({ min: 0, max: 4 }).map((n) => n > 0),
});
const steps = fc.array(
  fc.oneof(
    {
      weight: 6,
      arbitrary: fc.record({
        facts: fc.array(edge, { maxLength: 2 }),
        parents: fc.array(edge, { maxLength: 3 }),
      }),
    },
    { weight: 1, arbitrary: fc.record({ change: fc.constantFrom(...FACTS) }) },
    { weight: 1, arbitrary: fc.record({ doubt: fc.constantFrom(...FACTS) }) },
  ),
  { minLength: 20, maxLength: 60 },
);

test("seeded random graphs go stale exactly as plain reachability says", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(steps, async (script) => {
      const lineage = newLineage();
      const facts = new Map(FACTS.map((key) => [key, { generation: 1, suspect: false }]));
      const nodes = [];
      const pinsReached = (node) => {
        const reached = new Set([node]);
        for (const each of reached) for (const parent of each.parents) reached.add(parent);
        return [...reached].flatMap((each) => each.pins);
      };
      const expected = (node) => {
        const pins = pinsReached(node);
        if (pins.some((pin) => pin.generation !== facts.get(pin.key).generation)) return "stale";
        return pins.some((pin) => facts.get(pin.key).suspect) ? "suspect" : "fresh";
      };
      const staleCount = () => nodes.filter((node) => expected(node) === "stale").length;
      for (const key of FACTS) await lineage.observe(key, "v1");

      for (const step of script) {
        if (step.doubt) {
          facts.get(step.doubt).suspect = true;
          await lineage.observe(step.doubt, undefined, { status: "suspect" });
        } else if (step.change) {
          const before = staleCount();
          const generation = facts.get(step.change).generation + 1;
          facts.set(step.change, { generation, suspect: false });
          expect((await lineage.observe(step.change, `v${generation}`)).staleCount).toBe(
            staleCount() - before,
          );
        } else {
          const pins = step.facts.map(({ to, required }) => ({
            ...lineage.pin(FACTS[to % FACTS.length]),
            required,
          }));
          const parents =
            nodes.length > 0
              ? step.parents.map(({ to, required }) => ({
                  node: nodes.at(-1 - (to % Math.min(nodes.length, 8))),
                  required,
                }))
              : [];
          const node = {
            id: `n${nodes.length}`,
            revision: 1,
            pins: pins.filter((pin) => pin.required),
            parents: parents.filter((each) => each.required).map((each) => each.node),
          };
          const on = [
            ...pins,
            ...parents.map((each) => ({ ...lineage.pin(each.node), required: each.required })),
          ];
          expect((await lineage.publish(node.id, on)).status).toBe(expected(node));
          nodes.push(node);
        }
      }
      expect((await ok(lineage.get("/artifacts"))).artifacts.map((each) => each.status)).toEqual(
        nodes.map(expected),
      );
      for (const node of nodes.slice(-4)) {
        seen.add(expected(node));
        const code = {
          fresh: "allowed",
          suspect: "dependency_unverified",
          stale: "artifact_stale",
        }[expected(node)];
        expect(await verdict(lineage.gateOnce(node))).toBe(code);
      }
    }),
    { seed: 20_260_426, numRuns: 15 },
  );
  expect(seen).toEqual(new Set(["fresh", "suspect", "stale"]));
});

/** Publishes `count` revisions, each on the one before or all on the fact `root`. */
async function grow(lineage, shape, count, root = "root") {
  await lineage.observe(root, "v1");
  const name = (index) => ({ id: `${root}-${index}`, revision: 1 });
  for (let start = 0; start < count; start += 1000) {
    const artifacts = Array.from({ length: Math.min(1000, count - start) }, (_, offset) => {
      const index = start + offset;
      return lineage.draft(name(index).id, [
        shape === "chain" && index > 0 ? name(index - 1) : root,
      ]);
    });
    await ok(lineage.post("/batch", { artifacts }));
  }
  return name(count - 1);
}

describe("bounds", () => {
  test.each([
    ["star", { maxInvalidations: 10 }, 10, false],
    ["star", { maxInvalidations: 10 }, 11, true],
    ["star", { maxDepth: 1 }, 11, false],
    ["chain", { maxDepth: 10 }, 10, false],
    ["chain", { maxDepth: 10 }, 11, true],
    ["chain", {}, 1001, true],
  ])("a %s under %o with %i revisions faults: %s", async (shape, settings, count, faulted) => {
    const lineage = newLineage();
    await grow(lineage, shape, count);
    await ok(lineage.put("/settings", settings));
    expect(await lineage.observe("root", "v2")).toMatchObject({
      observation: { generation: 2 },
      faulted,
    });
  });

  test("depth is the shortest way from the change, however long the other ways are", async () => {
    const lineage = newLineage();
    await lineage.observe("policy", "v1");
    await ok(lineage.put("/settings", { maxDepth: 2 }));
    let last = [];
    for (let step = 0; step < 6; step++)
      last = [await lineage.publish(`step-${step}`, ["policy", ...last])];
    expect(await lineage.observe("policy", "v2")).toMatchObject({ staleCount: 6, faulted: false });
  });
});

describe("overflow and recovery", () => {
  test("the change is kept, every gate denies, and recovery starts a new epoch", async () => {
    const [{ lineage, plan }, neighbour] = [await withPlan(), await withPlan()];
    const tip = await grow(lineage, "chain", 30);
    const [unrelatedLease, tipLease] = [await lineage.lease(plan), await lineage.lease(tip)];
    await ok(lineage.put("/settings", { maxInvalidations: 5 }));
    const { epoch } = (await ok(lineage.get(""))).lineage;
    expect((await lineage.observe("root", "v2")).faulted).toBe(true);
    await lineage.abort();

    expect(await verdict(lineage.gate(tipLease))).toBe("lineage_faulted");
    expect(await verdict(lineage.gateOnce(plan))).toBe("lineage_faulted");
    expect(await verdict(neighbour.lineage.gateOnce(neighbour.plan))).toBe("allowed");
    expect(await lineage.statusOf(tip)).toBe("stale");
    expect(
      (await lineage.publish("plan", [tip], { payload: "on an unmarked parent" })).status,
    ).toBe("stale");

    const recovery = await ok(lineage.post("/recover"));
    expect(recovery.epoch).not.toBe(epoch);
    expect(await verdict(lineage.gate(unrelatedLease))).toBe("lineage_faulted");
    expect(await verdict(lineage.gateOnce(tip))).toBe("artifact_stale");
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
    expect((await ok(lineage.get("/reconciliation"))).items).toHaveLength(31);
    expect((await ok(lineage.post("/integrity"))).ok).toBe(true);
  });

  test("a supersession can overflow too, and recovery finishes it", async () => {
    const { lineage, plan } = await withPlan();
    const twins = [plan];
    for (let count = 0; count < 4; count++) twins.push(await lineage.publish("plan", ["policy"]));
    await ok(lineage.put("/settings", { maxInvalidations: 1 }));
    expect(
      (await ok(lineage.post("/artifacts", lineage.draft("plan", [], { payload: "new" })))).faulted,
    ).toBe(true);
    await ok(lineage.post("/recover"));
    for (const twin of twins) expect(await verdict(lineage.gateOnce(twin))).toBe("artifact_stale");
  });

  test("on a healthy lineage it does nothing", async () => {
    const { lineage, plan } = await withPlan();
    const lease = await lineage.lease(plan);
    const before = await lineage.history();
    expect(await ok(lineage.post("/recover"))).toMatchObject({ done: true });
    expect(await lineage.history()).toEqual(before);
    expect(await verdict(lineage.gate(lease))).toBe("allowed");
  });

  test("a large one goes on in steps, and starts over if another overflow meets it", async () => {
    const lineage = newLineage();
    const earlyTip = await grow(lineage, "chain", 20, "early");
    const tip = await grow(lineage, "star", 10_500);
    await ok(lineage.put("/settings", { maxInvalidations: 5 }));
    await lineage.observe("root", "v2");
    const [started] = await Promise.all([lineage.post("/recover"), lineage.observe("early", "v2")]);
    expect([started.status, started.body.done]).toEqual([202, false]);
    await lineage.abort();
    await expect
      .poll(async () => {
        await runDurableObjectAlarm(lineage.stub());
        return (await ok(lineage.get(""))).lineage.faulted;
      })
      .toBe(false);
    for (const each of [earlyTip, tip])
      expect(await verdict(lineage.gateOnce(each))).toBe("artifact_stale");
    expect(await sdk().lineage(lineage.name).checkIntegrity()).toMatchObject({
      ok: true,
      next: null,
    });
  });
});
