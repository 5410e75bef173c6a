import { expect, test } from "vitest";
import { barrier, objectWorld } from "#test/support/objects.ts";

const lost = () => Promise.reject(new Error("The connection was lost."));
const plan = (id, ...dependencies) => ({
  artifact: { id, kind: "plan", payload: 0, dependencies },
});

async function withSource(world, name) {
  const source = world.source(name);
  await source("put", { kind: "push" });
  const write = async (key, version, expectedGeneration) => {
    const input = { key, version, value: version, expectedGeneration };
    const { generation, incarnation } = (await source("observe", input)).observation;
    return { source: name, key, generation, incarnation };
  };
  return { source, write };
}

test("a late delivery from a source's earlier incarnation does not make new work stale", async () => {
  const world = objectWorld();
  const lineage = world.lineage("work");
  const { source, write } = await withSource(world, "policy");
  await lineage("publish", plan("old", await write("limit", "v1")));

  const late = [];
  world.network = (_, send) => late.push(send) && lost();
  await write("limit", "v2", 1);
  await source("remove", {});
  await source("put", { kind: "push" });
  const pin = await write("limit", "v3");

  world.network = async (_, send) => {
    const answer = await send();
    await late.splice(0)[0]?.();
    return answer;
  };
  expect((await lineage("publish", plan("new", pin))).artifact.status).toBe("fresh");
});

test("a pin ahead of a copy that could not be refreshed is unverified, not impossible", async () => {
  const world = objectWorld();
  const lineage = world.lineage("work");
  const policy = await withSource(world, "policy");
  const prices = await withSource(world, "prices");
  await lineage("publish", plan("old", await policy.write("limit", "v1")));
  world.network = lost;
  const ahead = await policy.write("limit", "v2", 1);
  const other = await policy.write("other", "v1");
  const price = await prices.write("price", "v1");

  // While the publication waits for a second source, another call reaches the first.
  const slow = barrier();
  world.network = ({ to }, send) => (to === "source/prices" ? slow.wait().then(send) : lost());
  const publishing = lineage("publish", plan("new", ahead, price)).catch((error) => error.problem);
  await slow.reached;
  await new Promise(setImmediate);
  world.network = (_, send) => send();
  await lineage("publish", plan("unrelated", other));
  slow.open();
  const answer = await publishing;
  expect(answer.artifact?.status ?? answer.code).toMatch(/^(fresh|dependency_unverified)$/);
});
