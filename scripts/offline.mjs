// Runs one of the project's tools with telemetry off.
import { run } from "./run.mjs";

const [program, ...args] = process.argv.slice(2);
run(program, args);
