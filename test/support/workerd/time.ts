import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { retainHistory } from "#worker/cron/retention.ts";
import { advanceClock, newLineage } from "./api.ts";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** Lets time pass, and runs the alarm until it has nothing more to do now. */
export async function pass(lineage, ms) {
  advanceClock(ms);
  for (let run = 0; run < 4; run++)
    await runInDurableObject(lineage.stub(), (object) => object.alarm());
}

export const rows = async (lineage, table) =>
  (await lineage.sql(`select count(*) as n from ${table}`))[0].n;

/** Runs retention as if everything in D1 were too old. */
export async function ageAllHistory() {
  // D1's newest event always stays, so it is made another lineage's.
  const other = newLineage();
  await other.observe("last", "v1");
  await other.history();
  await retainHistory({ ...env, STILLHOLDS_HISTORY_DAYS: "1" }, Date.now() + 1000 * DAY);
}
