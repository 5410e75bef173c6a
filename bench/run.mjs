// Runs the benchmarks, or those named: npm run bench -- gate etcd
import { cpus, totalmem } from "node:os";
import { run } from "../scripts/run.mjs";

const ALL = [
  "gate",
  "rules-gate",
  "etcd",
  "invalidation",
  "narrow",
  "rows",
  "orders",
  "small-gate",
  "restore",
  "history",
  "memory",
  "sources-settle",
  "sources-cron",
  "polls",
  "serve-lineages",
  "flood",
  "claims",
  "rules",
  "races",
];

const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
if (!names.every((name) => ALL.includes(name))) {
  console.error(`The benchmarks are: ${ALL.join(", ")}.`);
  process.exit(2);
}
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`,
);
for (const name of names) {
  console.log(`\n${name}`);
  run("node", [`bench/${name}.mjs`]);
}
