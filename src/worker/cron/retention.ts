import { type Env, numberSetting } from "#platform/env.ts";
import { trimHistory } from "./trim-history.ts";

const DAY_MS = 86_400_000;
/** Each is five queries, out of the 50 that the Free plan gives all of Cron's work. */
const STEPS_PER_RUN = 3;

/** How many days of history are kept. 0 keeps it all. */
export function historyDays(env: Env): number {
  return numberSetting(env, "STILLHOLDS_HISTORY_DAYS", 0);
}

/** Cron's share of history's upkeep. */
export async function retainHistory(env: Env, now: number = Date.now()): Promise<void> {
  const days = historyDays(env);
  if (days === 0) return;
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    if (!(await trimHistory(env.DB, now - days * DAY_MS))) return;
  }
}
