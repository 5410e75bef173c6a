// Shows that the checker can fail: see docs/testing.md. Arguments choose bugs by name or rule.
import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { withSimulator } from "./bundle.mjs";
import { BUGS } from "./planted-bugs/index.mjs";

const MOST_SEEDS = 2000;

// A hunt ends after a few seeds, long before optimising its code would pay.
setFlagsFromString("--no-opt");
setFlagsFromString("--no-wasm-dynamic-tiering");
setFlagsFromString("--no-wasm-tier-up");

const wanted = process.argv.slice(2);
const chosen = BUGS.filter(
  ({ rule, name }) =>
    wanted.length === 0 || wanted.some((text) => `${rule} ${name}`.includes(text)),
);

/** The first seed that breaks a bug's rule, among those from `first` to `last` that have what it needs. */
async function firstBreach(run, { rule, needs }, first, last = first) {
  let found;
  await run({ first, last, needs, until: rule }, ({ seed, breaches }) => {
    const breach = breaches.find((one) => one.rule === rule);
    if (breach) found = { seed, ...breach };
  });
  return found;
}

async function hunt(bug, runUnchanged) {
  // A change to the product makes each seed another run, so the known one may miss.
  const found = await withSimulator(
    bug,
    async (run) =>
      (bug.seed && (await firstBreach(run, bug, bug.seed))) ?? firstBreach(run, bug, 1, MOST_SEEDS),
  );
  if (!found) throw new Error(`no seed up to ${MOST_SEEDS} broke ${bug.rule}`);
  if (await firstBreach(runUnchanged, bug, found.seed)) {
    throw new Error(`seed ${found.seed} breaks ${bug.rule} without it too`);
  }
  return `seed ${found.seed} breaks ${bug.rule}: ${found.detail}`;
}

let caught = 0;
await withSimulator(undefined, (runUnchanged) => {
  const waiting = chosen.values();
  async function hunter() {
    for (const bug of waiting) {
      try {
        console.log(`caught  ${bug.name}\n        ${await hunt(bug, runUnchanged)}`);
        caught++;
      } catch (error) {
        console.log(`MISSED  ${bug.name}\n        ${error.message}`);
      }
    }
  }
  return Promise.all(Array.from({ length: availableParallelism() }, hunter));
});
console.log(`${caught} of ${chosen.length} planted bugs were caught.`);
if (caught === 0 || caught < chosen.length) process.exitCode = 1;
