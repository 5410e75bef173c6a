import { sha256Hex } from "../digest.ts";

/** One run of Cron stays far inside the Free plan's 1,000 calls to objects and 50 queries. */
export const CRON_LIMITS = {
  /** What is left stays due, and comes first in the next run. */
  sourcesPerRun: 40_000,
  queriesPerRun: 8,
  /** Local workerd has 512 MB for the SQLite of all objects, and each stays loaded for ten seconds. */
  defaultWakesPerSecond: 100,
  /** Short enough that a source is still in memory when its check begins. */
  jitterMs: 5000,
  firstRetryMs: 30_000,
  longestRetryMs: 3_600_000,
  wakesPerRelay: 200,
  /** The platform lets six requests wait for an answer at once. */
  atOnce: 6,
  wakeTimeoutMs: 10_000,
  relayTimeoutMs: 120_000,
} as const;

/** A number that is fixed for a name and evenly spread over names. */
export const phaseOf = (name: string): number => Number.parseInt(sha256Hex(name).slice(0, 10), 16);

/** The next of a source's own moments, so that sources made together are not checked together. */
export function nextSlot(phase: number, everyMs: number, now: number): number {
  return now + everyMs - ((now + phase) % everyMs);
}

/** How long after Cron's run a source checks itself, so that one run's checks are spread out too. */
export function wakeDelay(phase: number, everyMs: number, periodMs: number): number {
  return phase % Math.ceil(Math.min(everyMs / 2, periodMs / 2, CRON_LIMITS.jitterMs));
}

/**
 * How long after a failed check to try again without waiting for Cron, or nothing if Cron comes as
 * soon. Else one bad moment would keep a daily source suspect, and its gates shut, for a day.
 *
 * @param sinceLastFailureMs Given if the check before failed too, so that the waits double.
 */
export function retryDelay(everyMs: number, sinceLastFailureMs = 0): number | undefined {
  const { firstRetryMs, longestRetryMs } = CRON_LIMITS;
  const delayMs = Math.min(Math.max(firstRetryMs, 2 * sinceLastFailureMs), longestRetryMs);
  return delayMs < everyMs ? delayMs : undefined;
}
