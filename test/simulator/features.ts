import { seededRandom } from "./world/random.ts";

/**
 * The share of seeds that use each feature. A seed that used them all would be slow, and too thin
 * on each. Add a new one at the end, so that every seed keeps those that it has.
 */
const CHANCES = {
  fenced: 0.35,
  waivers: 0.3,
  restores: 0.35,
  deletion: 0.15,
  /** Hours or days pass between rounds of work, so sweeps run. */
  days: 0.2,
  /** In those pauses, old history is dropped. */
  retention: 0.5,
  clocks: 0.2,
  narrow: 0.45,
  approvals: 0.3,
  rules: 0.25,
  retries: 0.3,
  /** Most of the work is changes to a source, racing the holds on it. */
  holds: 0.2,
  /** All of a lineage's open leases are ended at once. */
  revocations: 0.1,
  /** History is spread over three databases, some of which are at times not bound. */
  databases: 0.4,
  expiry: 0.15,
  /** Effects go to targets that do not follow the wire profile. */
  ordinary: 0.2,
  /** Calls that reach a lineage at about one time start in the same turn, as `gatherer` has them. */
  together: 0.15,
};

/** What one seed's run includes, besides facts, plans and the gate. */
export function featuresOf(seed) {
  const random = seededRandom(~seed);
  if (seed % 4 === 0) return sendersFeatures(random);
  if (seed % 20 === 14) return sendersFeatures(random, ["mapped"]);
  if (seed % 20 === 10) return new Set(["proxy"]);
  if (seed % 50 === 7) return new Set(["rollback", "together"]);
  return new Set(Object.keys(CHANCES).filter((feature) => random.chance(CHANCES[feature])));
}

/** These runs follow one source. They have a story and a checker of their own, in the folders named senders. */
function sendersFeatures(random, kinds = ["push", "push", "github", "github", "url"]) {
  const kind = random.pick(kinds);
  const more = ["source restore", "source waivers"].filter(() => random.chance(0.45));
  return new Set(["senders", `${kind} source`, ...more]);
}
