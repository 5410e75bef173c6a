import { createClient } from "../workload/client.ts";
import { play } from "../world/play.ts";
import { checkProxy } from "./check.ts";
import { proxyStory } from "./story.ts";

export const PROXY_EXPECTED = [
  "written",
  "denied",
  "cancelled",
  "restarted",
  "the server was silent",
  "the service was unreachable",
].map((name) => `proxy: ${name}`);

/** Runs and checks a seed that is about the MCP proxy. */
export async function simulateProxy(world) {
  const { scheduler, random, deeds, errors } = world;
  const terms = await play(world, () => {
    // The proxy and the SDK take time and chance from the runtime, so they get the seed's.
    Date.now = performance.now = () => scheduler.now;
    Math.random = () => random.between(0, 999) / 1000;
    crypto.getRandomValues = (bytes) => bytes.map(() => random.between(0, 255));
    return proxyStory(createClient(world));
  });
  delete performance.now;
  world.close();
  const failures = terms instanceof Error ? [terms.stack] : errors;
  const breaches =
    failures.length > 0
      ? failures.map((detail) => ({ rule: "settling", detail }))
      : checkProxy(deeds, terms);
  const record = { operations: [], commits: [], journal: [], deeds };
  return { record, breaches, counters: world.counters };
}
