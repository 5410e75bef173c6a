import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./cli.ts";

/** For `describe.skipIf(lacks(…))`: a user is told what was skipped, and CI fails instead. */
export function lacks(thing, what) {
  if (thing) return false;
  if (process.env.CI) throw new Error(`CI needs ${what}.`);
  process.stderr.write(`Skipping the tests that need ${what}.\n`);
  return true;
}

/** The full path of the first of these programs on the PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** A PostgreSQL server on which tests may create databases. */
export const postgresUrl = process.env.STILLHOLDS_TEST_POSTGRES_URL;
export const lacksPostgres = () =>
  lacks(postgresUrl, "a PostgreSQL server in STILLHOLDS_TEST_POSTGRES_URL");

export const tofu = process.env.STILLHOLDS_TEST_TOFU ?? findProgram("tofu");
export const lacksTofu = () => lacks(tofu, "OpenTofu, on the PATH or in STILLHOLDS_TEST_TOFU");

export const promtool = process.env.STILLHOLDS_TEST_PROMTOOL ?? findProgram("promtool");
export const lacksPromtool = () =>
  lacks(promtool, "Prometheus's promtool, on the PATH or in STILLHOLDS_TEST_PROMTOOL");

/** A folder of other people's public test data, which the repository does not carry. */
export function publicData(name) {
  const path = join(process.env.STILLHOLDS_TEST_DATA ?? join(root, "../shared/data"), name);
  if (existsSync(path)) return path;
  process.stderr.write(
    `Skipping the tests that need the ${name} folder in STILLHOLDS_TEST_DATA.\n`,
  );
  return undefined;
}
