// Runs the simulator: see docs/testing.md.
import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { withSimulator } from "./bundle.mjs";

const FAILURES_SHOWN = 10;
const PROGRESS_SEEDS = 1000;

function wholeNumber(text) {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 1.");
}

const options = new Command("npm run simulate --")
  .option("--seeds <count>", "how many seeds to run", wholeNumber, 10_000)
  .option("--from <seed>", "the first of them", wholeNumber, 1)
  .option("--threads <count>", "how many to run at once", wholeNumber, availableParallelism())
  .option("--seed <seed>", "replay one seed, and print its calls, commits and events", wholeNumber)
  .option("--with <features...>", "run only those of the seeds that have these features", [])
  .parse()
  .opts();

const readable = ({ body, ...entry }) => ({ ...entry, ...JSON.parse(body) });

async function replay(run) {
  await run({ first: options.seed, last: options.seed, trace: true }, ({ record, breaches }) => {
    for (const kind of ["operations", "deeds", "commits", "journal"]) {
      for (const entry of record[kind])
        console.log(JSON.stringify(kind === "journal" ? readable(entry) : entry));
    }
    for (const { rule, detail } of breaches) console.log(`Breaks ${rule}: ${detail}`);
    if (breaches.length === 0) console.log("Every promise held.");
    else process.exitCode = 1;
  });
}

async function survey(run) {
  const started = performance.now();
  const total = { seeds: 0, operations: 0, failures: 0, counters: {} };
  function add({ seed, breaches, operations, counters }) {
    total.operations += operations;
    for (const [name, count] of Object.entries(counters)) {
      total.counters[name] = (total.counters[name] ?? 0) + count;
    }
    if (++total.seeds % PROGRESS_SEEDS === 0) console.error(`${total.seeds} of ${options.seeds}`);
    if (breaches.length === 0 || ++total.failures > FAILURES_SHOWN) return;
    for (const { rule, detail } of breaches) console.log(`Seed ${seed} breaks ${rule}: ${detail}`);
    console.log(`  Replay it: npm run simulate -- --seed ${seed}`);
  }
  const { from, seeds, threads: stride, with: needs } = options;
  const share = (_, index) =>
    run({ first: from + index, last: from + seeds - 1, stride, needs }, add);
  await Promise.all(Array.from({ length: stride }, share));

  const counters = Object.entries(total.counters);
  for (const [name, count] of counters) console.log(`${String(count).padStart(9)}  ${name}`);
  const unmet = counters.filter(([, count]) => count === 0).map(([name]) => name);
  if (unmet.length > 0) console.log(`Never met, so not tested: ${unmet.join(", ")}.`);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(
    `${total.seeds} seeds, ${total.operations} operations, ${total.failures} failed, in ${seconds} s.`,
  );
  const isPartial = needs.length === 0 && (unmet.length > 0 || total.seeds < seeds);
  if (total.failures > 0 || isPartial) process.exitCode = 1;
}

await withSimulator([], options.seed === undefined ? survey : replay);
