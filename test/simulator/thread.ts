import { setImmediate } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { EXPECTED } from "./coverage.ts";
import { featuresOf } from "./features.ts";
import { simulate } from "./simulate.ts";

const { first, last, stride = 1, trace, needs = [], hunts, mostTries } = workerData;
// Most errors here are refusals and lost messages, and their stacks would take a fifth of the time.
if (!trace) Error.stackTraceLimit = 0;

const has = (seed, features) => features.every((feature) => featuresOf(seed).has(feature));

async function survey() {
  for (let seed = first; seed <= last; seed += stride) {
    if (!has(seed, needs)) continue;
    const { record, breaches, counters } = await simulate(seed);
    parentPort.postMessage({
      seed,
      breaches,
      operations: record.operations.length,
      counters: { ...Object.fromEntries(EXPECTED.map((name) => [name, 0])), ...counters },
      record: trace ? record : undefined,
    });
    await setImmediate();
  }
}

/** The known seed comes first. A change to the product makes it another run, so others follow. */
function* seedsFor(bug) {
  if (bug.seed) yield bug.seed;
  for (let seed = 1, tries = 0; tries < mostTries; seed++) {
    if (!has(seed, bug.needs)) continue;
    tries++;
    yield seed;
  }
}

async function breachOf(seed, rule, plantedBug) {
  Object.assign(globalThis, { plantedBug });
  await setImmediate();
  return (await simulate(seed)).breaches.find((breach) => breach.rule === rule);
}

/** Finds a seed that breaks a bug's rule with the bug on, and tries that seed with it off. */
async function hunt(bug) {
  const { name, rule } = bug;
  for (const seed of seedsFor(bug)) {
    const breach = await breachOf(seed, rule, name);
    if (!breach) continue;
    if (await breachOf(seed, rule)) return { says: `seed ${seed} breaks ${rule} without it too` };
    return { isCaught: true, says: `seed ${seed} breaks ${rule}: ${breach.detail}` };
  }
  return { says: `none of ${mostTries} seeds broke ${rule}` };
}

if (!hunts) await survey();
for (const bug of hunts ?? []) parentPort.postMessage({ name: bug.name, ...(await hunt(bug)) });
