import { createClient } from "../workload/client.ts";
import { play } from "../world/play.ts";
import { checkRollback } from "./check.ts";
import { rollbackStory } from "./story.ts";

/** Runs and checks a seed that is about a store which goes back without an export. */
export async function simulateRollback(world) {
  const client = createClient(world);
  const stuck = await play(world, () => rollbackStory(client));
  world.close();
  const { operations } = client;
  const { journal, deeds, errors } = world;
  const failures = stuck ? [stuck.stack] : errors;
  const breaches = [
    ...checkRollback(operations),
    ...failures.map((detail) => ({ rule: "settling", detail })),
  ];
  return {
    record: { operations, commits: [], journal, deeds },
    breaches,
    counters: world.counters,
  };
}
