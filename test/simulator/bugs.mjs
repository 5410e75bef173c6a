// Shows that the checker can fail: see docs/testing.md. Arguments choose bugs by name or rule.
import { availableParallelism } from "node:os";
import { withSimulator } from "./bundle.mjs";
import { BUGS } from "./planted-bugs/index.mjs";

const MOST_TRIES = 1000;

const wanted = process.argv.slice(2);
const chosen = BUGS.filter(
  ({ rule, name }) =>
    wanted.length === 0 || wanted.some((text) => `${rule} ${name}`.includes(text)),
);

let caught = 0;
function report({ name, isCaught, says }) {
  console.log(`${isCaught ? "caught" : "MISSED"}  ${name}\n        ${says}`);
  if (isCaught) caught++;
}

await withSimulator(chosen, (run) => {
  const threads = Math.min(availableParallelism(), chosen.length);
  const share = (_, thread) => {
    const hunts = chosen.filter((__, index) => index % threads === thread);
    return run({ hunts, mostTries: MOST_TRIES }, report);
  };
  return Promise.all(Array.from({ length: threads }, share));
});
console.log(`${caught} of ${chosen.length} planted bugs were caught.`);
if (caught === 0 || caught < chosen.length) process.exitCode = 1;
