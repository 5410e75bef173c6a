import { expect, test } from "vitest";
import { objectWorld } from "#test/support/objects.ts";

/** Each narrowing, with what it means in plain code. */
const KINDS = [
  [{}, () => false],
  [{ fields: ["/a"] }, (pinned, now) => now.a === pinned.a],
  [{ except: ["/a"] }, (pinned, now) => now.b === pinned.b && now.note === pinned.note],
  [{ except: ["/note"] }, (pinned, now) => now.a === pinned.a && now.b === pinned.b],
  [{ while: "value.a > 0" }, (_, now) => now.a > 0],
  [{ while: "value.b >= pinned.b - 1" }, (pinned, now) => now.b >= pinned.b - 1],
  [{ fields: ["/b"], while: "value.a != 2" }, (pinned, now) => now.b === pinned.b && now.a !== 2],
];
const FACTS = [{ key: "x" }, { key: "y" }, { source: "shop", key: "x" }];

test.each([1, 2, 3, 4, 5, 6])(
  "a random graph goes stale as the oracle says, seed %i",
  async (seed) => {
    let state = seed * 7919;
    const below = (bound) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % bound;
    };
    const world = objectWorld();
    const [lineage, shop] = [world.lineage("a"), world.source("shop")];
    await shop("put", { kind: "push" });
    /** Every value of each fact, by generation less one. */
    const values = FACTS.map(() => []);
    const plans = [];

    async function change(index) {
      const { source, key } = FACTS[index];
      const past = values[index];
      const part = ["a", "b", "note", "note"][below(4)];
      const value = { a: 1, b: 1, note: 0, ...past.at(-1), [part]: below(4) };
      const version = `v${past.length + 1}`;
      await (source ? shop : lineage)("observe", {
        key,
        version,
        value,
        expectedGeneration: past.length,
      });
      past.push(value);
    }
    const holds = ({ index, generation, kind }) => {
      const since = values[index].slice(generation - 1);
      return kind === 0 ? since.length === 1 : since.every((now) => KINDS[kind][1](since[0], now));
    };
    const isStale = ({ pins, parents }) =>
      pins.some((pin) => pin.required && !holds(pin)) || parents.some(isStale);

    for (const index of FACTS.keys()) await change(index);
    // With this the lineage holds the source's fact throughout, and so sees each version.
    const watch = { ...FACTS[2], generation: 1 };
    await lineage("publish", {
      artifact: { id: "watch", kind: "plan", payload: 1, dependencies: [watch] },
    });
    const seen = { fresh: 0, stale: 0, outlived: 0 };
    for (let step = 0; step < 60; step++) {
      if (below(5) < 2) await change(below(FACTS.length));
      else {
        const pins = Array.from({ length: 1 + below(2) }, () => {
          const [index, kind] = [below(FACTS.length), below(KINDS.length)];
          const back = kind === 0 ? 0 : below(3);
          return {
            index,
            kind,
            generation: Math.max(1, values[index].length - back),
            required: below(6) > 0,
          };
        });
        const parents =
          plans.length > 0 && below(3) === 0
            ? [plans.at(-1 - below(Math.min(3, plans.length)))]
            : [];
        const dependencies = [
          ...pins.map(({ index, kind, ...pin }) => ({
            ...FACTS[index],
            ...KINDS[kind][0],
            ...pin,
          })),
          ...parents.map(({ id }) => ({ artifact: id, revision: 1 })),
        ];
        const id = `plan-${step}`;
        await lineage("publish", { artifact: { id, kind: "plan", payload: 1, dependencies } });
        plans.push({ id, pins, parents });
      }
      const marks = world.sql("lineage/a", "select cause from revisions where id > 1 order by id");
      expect(marks.map(({ cause }) => cause !== null)).toEqual(plans.map(isStale));
      for (const plan of plans) {
        seen[isStale(plan) ? "stale" : "fresh"]++;
        const outlives = (pin) => pin.required && pin.generation < values[pin.index].length;
        if (!isStale(plan) && plan.pins.some(outlives)) seen.outlived++;
      }
    }
    for (const plan of plans) {
      const terms = {
        artifact: { id: plan.id, revision: 1 },
        effect: 1,
        target: "t",
        operation: "o",
      };
      expect((await lineage("gateOnce", terms)).code).toBe(
        isStale(plan) ? "artifact_stale" : undefined,
      );
    }
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
    expect((await lineage("checkIntegrity", {})).problems).toEqual([]);
  },
);

test("a thousand revisions that share a narrowing share one row, which a harmless change leaves alone", async () => {
  const world = objectWorld();
  const lineage = world.lineage("a");
  const observe = (n) =>
    lineage("observe", { key: "x", version: `v${n}`, value: { a: 1, n }, expectedGeneration: n });
  const written = async (n) => {
    const total = () => world.db("lineage/a").all("select total_changes() as n")[0].n;
    const before = total();
    await observe(n);
    return total() - before;
  };
  await observe(0);
  const unpinned = await written(1);
  const dependencies = [{ key: "x", generation: 2, fields: ["/a"] }];
  const artifacts = Array.from({ length: 1000 }, (_, n) => ({
    id: `p${n}`,
    kind: "plan",
    payload: 1,
    dependencies,
  }));
  await lineage("batch", { batch: { artifacts } });
  expect(world.sql("lineage/a", "select 1 from narrow_pins")).toHaveLength(1);
  expect(await written(2)).toBe(unpinned);
});

test("past a request's budget a change breaks the oldest pins, and a publication is refused", async () => {
  const lineage = objectWorld().lineage("a");
  let generation = 0;
  const observe = (length) => {
    const value = Array(length).fill(0);
    const expectedGeneration = generation++;
    return lineage("observe", { key: "x", version: `v${generation}`, value, expectedGeneration });
  };
  // A loop pays for every round at once, and this one ends in its first, so it is dear but quick.
  const pin = (n) => ({ key: "x", generation, while: `value.exists(a, a + ${n} >= 0)` });
  const publish = (id, dependencies) =>
    lineage("publish", { artifact: { id, kind: "plan", payload: 1, dependencies } });
  const COUNT = 60;
  for (let n = 0; n < COUNT; n++) {
    await observe(1);
    await publish(`p${n}`, [pin(n)]);
  }
  await observe(60_000);
  const { artifacts } = await lineage("listArtifacts", {});
  expect(artifacts[0].cause).toMatchObject({ failure: "over_budget" });
  expect(artifacts.at(-1).status).toBe("fresh");
  const pins = Array.from({ length: COUNT }, (_, n) => pin(n));
  await expect(publish("all", pins)).rejects.toThrow("Publish fewer at a time");
  expect((await lineage("checkIntegrity", {})).problems).toEqual([]);
});
