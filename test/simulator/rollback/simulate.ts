import { createClient } from "../workload/client.ts";
import { takeOverGlobals } from "../world/globals.ts";
import { checkRollback } from "./check.ts";
import { rollbackStory } from "./story.ts";

/** Runs and checks a seed that is about a store which goes back without an export. */
export async function simulateRollback(world) {
  const client = createClient(world);
  const restoreGlobals = takeOverGlobals(world);
  const stuck = await world.scheduler.run(rollbackStory(client)).catch((error) => error);
  restoreGlobals();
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
