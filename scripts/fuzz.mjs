// Runs the tests of bad input for longer, on a new seed: npm run fuzz [-- a path to narrow them]
import { randomInt } from "node:crypto";
import { run, toolEnv } from "./run.mjs";

const FUZZ_TIMES = process.env.FUZZ_TIMES || "50";
const FUZZ_SEED = process.env.FUZZ_SEED || String(randomInt(2 ** 31));
const filters = process.argv.length > 2 ? process.argv.slice(2) : ["test/slow/fuzz"];

console.log(`To replay this run: FUZZ_SEED=${FUZZ_SEED} FUZZ_TIMES=${FUZZ_TIMES} npm run fuzz`);
run("vitest", ["run", ...filters], { env: { ...toolEnv, FUZZ_TIMES, FUZZ_SEED } });
