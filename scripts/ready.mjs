// Installs what is missing and builds, so that `npm test` and `npm run demo` work in a fresh clone.
// Its arguments go to tsdown.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, run, toolEnv } from "./run.mjs";

const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));
const { dependencies, devDependencies } = readJson("package.json");

const installed = Object.entries({ ...dependencies, ...devDependencies }).every(
  ([name, version]) =>
    existsSync(join(root, "node_modules", name, "package.json")) &&
    readJson("node_modules", name, "package.json").version === version,
);

if (!installed) {
  console.error("Installing dependencies…");
  // Every binary that the project needs ships inside its package, so no install script has to run.
  const flags = [
    "--include=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  run("npm", ["ci", ...flags], { env: { ...toolEnv, PATH: process.env.PATH } });
}
console.error("Building…");
run("tsdown", process.argv.slice(2), { stdio: "pipe" });
