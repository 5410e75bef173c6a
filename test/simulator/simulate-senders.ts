import { checkSenders } from "./checker/senders/check.ts";
import { createClient } from "./workload/client.ts";
import { sendersStory } from "./workload/senders/story.ts";
import { CLOCK_ERROR_MS } from "./world/faults.ts";
import { play } from "./world/play.ts";

/** Runs and checks a seed that is about one source and the world that it watches. */
export async function simulateSenders(world) {
  const client = createClient(world);
  const told = await play(world, () => sendersStory(client));
  const { operations } = client;
  // What the world did is printed in the place of a target's commits.
  const record = {
    operations,
    commits: told.truth ?? [],
    events: world.d1.events(),
    journal: world.journal,
    deeds: world.deeds,
    errors: world.errors,
  };
  world.close();
  for (const { answer } of operations) {
    if (answer?.allowed)
      world.count(`sender: allowed${answer.waivers?.length ? " by a waiver" : ""}`);
  }
  const breaches =
    told instanceof Error
      ? [{ rule: "settling", detail: told.stack }]
      : checkSenders({ ...record, ...told, clockErrorMs: CLOCK_ERROR_MS });
  return { record, breaches, counters: world.counters };
}
