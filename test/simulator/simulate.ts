import { check } from "./checker/check.ts";
import { countCoverage } from "./coverage.ts";
import { simulateProxy } from "./proxy/simulate.ts";
import { simulateRollback } from "./rollback/simulate.ts";
import { simulateSenders } from "./simulate-senders.ts";
import { AGENT, BOSS, createClient } from "./workload/client.ts";
import { ADAPTERS, PUBLIC_KEY, WITNESS } from "./workload/fenced.ts";
import { story } from "./workload/story.ts";
import { CLOCK_ERROR_MS, LONGEST_DELAY_MS } from "./world/faults.ts";
import { play } from "./world/play.ts";
import { createWorld } from "./world/world.ts";

/** What the checker may know of the set-up. */
const TERMS = {
  adapters: ADAPTERS,
  publicKey: PUBLIC_KEY,
  witnessKeyId: WITNESS.id,
  adminIds: [AGENT.id, BOSS.id],
  clockErrorMs: CLOCK_ERROR_MS,
  longestDelayMs: LONGEST_DELAY_MS,
};

/** Runs one seed and checks it. It replaces globals meanwhile, so a thread runs one at a time. */
export async function simulate(seed) {
  const world = createWorld(seed);
  if (world.features.has("senders")) return simulateSenders(world);
  if (world.features.has("proxy")) return simulateProxy(world);
  if (world.features.has("rollback")) return simulateRollback(world);
  const client = createClient(world);
  const stuck = await play(world, () => story(client));
  const record = {
    operations: client.operations,
    commits: world.target.commits,
    events: world.d1.events(),
    journal: world.journal,
    deeds: world.deeds,
    errors: world.errors,
  };
  world.close();
  countCoverage(record, world.count);
  const breaches = stuck
    ? [{ rule: "settling", detail: stuck.stack }]
    : check({ ...record, ...TERMS });
  return { record, breaches, counters: world.counters };
}
