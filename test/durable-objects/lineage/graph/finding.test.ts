import { expect, test, vi } from "vitest";
import { objectWorld } from "#test/support/objects.ts";

const on = (artifact, revision = 1) => ({ artifact, revision });
const ids = (artifacts) => artifacts.map(({ id, revision }) => `${id}@${revision}`);

/** policy → review → plan, and a source's order → refund, behind `others` newer revisions. */
async function scene(others) {
  const world = objectWorld();
  const [shop, lineage] = [world.source("shop"), world.lineage("a")];
  const publish = (id, ...dependencies) =>
    lineage("publish", { artifact: { id, kind: "plan", payload: 1, dependencies } });
  const set = (version) =>
    lineage("observe", { key: "policy", version, value: version, overwrite: true });
  await shop("put", { kind: "push" });
  await shop("observe", { key: "order", version: "v1", value: 1 });
  await set("v1");
  await publish("review", { key: "policy", generation: 1 });
  await publish("plan", on("review"));
  await publish("refund", { source: "shop", key: "order", generation: 1 });
  for (let n = 0; n < others; n++) await publish(`other-${n}`);
  const trouble = () => lineage("graph", { order: "trouble", limit: 4 });
  return { world, lineage, publish, set, trouble };
}

// The first is a small store, and the second a grown one.
test.each([2, 60])("trouble is found and counted behind %i newer revisions", async (others) => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const { world, lineage, set, trouble } = await scene(others);
  const calm = await trouble();
  expect([calm.artifacts[0].id, calm.tally.fresh]).toEqual([`other-${others - 1}`, others + 3]);

  await set("v2");
  world.abort("lineage/a");
  world.network = () => Promise.reject(new Error("The source is down."));
  const page = await trouble();
  expect(page.artifacts.map(({ id, status }) => `${id} ${status}`)).toEqual([
    "review stale",
    "plan stale",
    "refund suspect",
  ]);
  expect(page.tally).toEqual({ fresh: others, suspect: 1, stale: 2 });
  await lineage("retire", { id: "plan", revision: 1 });
  expect((await trouble()).tally.stale).toBe(1);
});

test("a faulted lineage gives no tally", async () => {
  const { lineage, set, trouble } = await scene(0);
  await lineage("putSettings", { maxInvalidations: 1 });
  await set("v2");
  expect((await trouble()).tally).toBeUndefined();
});

test("the plan around a revision goes through its parents' latest revisions", async () => {
  const { lineage, publish, set } = await scene(0);
  await set("v2");
  await publish("notes", { key: "policy", generation: 2 });
  await publish("review", on("notes"));
  await publish("aside", { key: "policy", generation: 2 });
  await set("v3");
  const { items } = await lineage("reconcile", { around: "plan" });
  expect(ids(items.map(({ artifact }) => artifact))).toEqual(["notes@1", "review@2", "plan@1"]);
});

test.each([0, 60])(
  "a step follows its parent's newer revision, among %i others",
  async (others) => {
    const { lineage, publish, set } = await scene(others);
    const steps = async (query) => {
      const { items, next } = await lineage("reconcile", query);
      return { names: ids(items.map(({ artifact }) => artifact)), next };
    };
    await set("v2");
    await publish("aside", { key: "policy", generation: 2 });
    await publish("notes", { key: "policy", generation: 2 });
    await publish("review", on("notes"));
    await set("v3");
    const order = ["notes@1", "review@2", "plan@1", "aside@1"];
    expect((await steps({})).names).toEqual(order);
    expect((await steps({ key: "policy" })).names).toEqual(order);

    for (const redoes of [false, true]) {
      const paged = [];
      for (let after = 0; after !== null; ) {
        const { names, next } = await steps({ after, limit: 1 });
        paged.push(...names);
        if (redoes) await publish(names[0].split("@")[0], { key: "policy", generation: 3 });
        after = next;
      }
      expect(paged).toEqual(order);
    }
  },
);

test("artifacts that require each other's revisions are each listed once", async () => {
  const { lineage, publish, set } = await scene(0);
  await publish("review", on("plan"));
  await set("v2");
  const { items } = await lineage("reconcile", {});
  expect(ids(items.map(({ artifact }) => artifact)).sort()).toEqual(["plan@1", "review@2"]);
});

test("a search takes its text literally", async () => {
  const { lineage, publish } = await scene(0);
  await publish("100%_Done");
  for (const search of ["%", "_d"])
    expect(ids((await lineage("listArtifacts", { search })).artifacts)).toEqual(["100%_Done@1"]);
});

test.each([
  ["graph", { source: "shop" }],
  ["graph", { key: "policy", around: "plan" }],
  ["graph", { key: "policy", order: "newest" }],
  ["graph", { order: "trouble", after: 1 }],
  ["reconcile", { revision: 1 }],
  ["reconcile", { around: "plan", key: "policy" }],
  ["listArtifacts", { id: "plan", search: "p" }],
])("%s refuses %j", async (call, query) => {
  const { lineage } = await scene(0);
  await expect(lineage(call, query)).rejects.toMatchObject({
    problem: { code: "invalid_request" },
  });
});
