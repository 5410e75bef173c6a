import { setImmediate } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { EXPECTED } from "./coverage.ts";
import { featuresOf } from "./features.ts";
import { simulate } from "./simulate.ts";

const { first, last, stride = 1, trace, until, needs = [] } = workerData;
// Most errors here are refusals and lost messages, and their stacks would take a fifth of the time.
if (!trace) Error.stackTraceLimit = 0;

for (let seed = first; seed <= last; seed += stride) {
  if (!needs.every((feature) => featuresOf(seed).has(feature))) continue;
  const { record, breaches, counters } = await simulate(seed);
  parentPort.postMessage({
    seed,
    breaches,
    operations: record.operations.length,
    counters: { ...Object.fromEntries(EXPECTED.map((name) => [name, 0])), ...counters },
    record: trace ? record : undefined,
  });
  if (breaches.some(({ rule }) => rule === until)) break;
  await setImmediate();
}
