import { SERVICE } from "#core/access.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { CRON_LIMITS } from "#core/limits.ts";
import { within } from "#platform/deadline.ts";
import { type Env, numberSetting } from "#platform/env.ts";
import { callsTo } from "#platform/rpc.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { tallyHistory } from "../overview/tally.ts";
import { spreadDefaultExpiry } from "./default-expiry.ts";
import { retainHistory } from "./retention.ts";
import { wakeDue } from "./wake-due.ts";

/** Cron's period, which the platform does not tell. It must agree with `crons` in wrangler.toml. */
export const cronPeriodMs = (env: Env): number =>
  numberSetting(env, "STILLHOLDS_CRON_PERIOD_MS", 60_000);

export async function scheduled(_: ScheduledController, env: Env): Promise<void> {
  try {
    await wakeDue({
      schedule: d1Schedule(env),
      now: Date.now(),
      periodMs: cronPeriodMs(env),
      wakesPerSecond: numberSetting(
        env,
        "STILLHOLDS_CRON_WAKES_PER_SECOND",
        CRON_LIMITS.defaultWakesPerSecond,
      ),
      waitUntil: (time) => scheduler.wait(Math.max(0, time - Date.now())),
      relay: (name, input) =>
        within(
          CRON_LIMITS.relayTimeoutMs,
          callsTo<SourceCalls>(env, "source", name, SERVICE)("relay", input),
        ),
    });
  } finally {
    await retainHistory(env, Date.now())
      .finally(() => tallyHistory(env, Date.now()))
      .finally(() => spreadDefaultExpiry(env));
  }
}
