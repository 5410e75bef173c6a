import { expect, test } from "vitest";
import { barrier, objectWorld } from "#test/support/objects.ts";

test.each([
  ["deleted", []],
  ["made again", ["other"]],
])("a retirement whose lineage is %s while it waits finds its revision gone", async (_, remade) => {
  const world = objectWorld();
  const [shop, lineage] = [world.source("shop"), world.lineage("a")];
  const publish = (id, dependencies) =>
    lineage("publish", { artifact: { id, kind: "plan", payload: 1, dependencies } });
  await shop("put", { kind: "push" });
  await shop("observe", { key: "order", version: "v1", value: 1 });
  await publish("plan", [{ source: "shop", key: "order", generation: 1 }]);

  // Without its holds, the lineage has to ask the source before it answers.
  world.abort("lineage/a");
  const hold = barrier();
  world.network = ({ call }, send) => (call === "hold" ? send().then(hold.wait) : send());
  const retiring = lineage("retire", { id: "plan", revision: 1 });
  await hold.reached;
  await lineage("remove", {});
  for (const id of remade) await publish(id, []);
  hold.open();

  await expect(retiring).rejects.toMatchObject({ problem: { code: "artifact_not_found" } });
});
