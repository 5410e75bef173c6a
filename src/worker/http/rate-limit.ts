import type { Caller } from "#core/access.ts";
import { quote, Refusal } from "#core/problem.ts";
import { type Env, numberSetting } from "#platform/env.ts";

const MINUTE_MS = 60_000;
const COUNTED_KEYS = 10_000;

/**
 * For each key, when all that it has sent will have been paid off. Each isolate counts for itself:
 * a count shared between them would put a second round trip before every decision.
 */
const paidOffAt = new Map<string, number>();

/** Counts one request against its key, which may use up a minute's worth at once. */
export function takeRequest(env: Env, caller: Caller): void {
  const perMinute = numberSetting(env, "STILLHOLDS_REQUESTS_PER_MINUTE", 0);
  if (perMinute === 0) return;
  const now = Date.now();
  const until = Math.max(paidOffAt.get(caller.id) ?? 0, now) + MINUTE_MS / perMinute;
  const retryAfterMs = Math.round(until - now - MINUTE_MS);
  if (retryAfterMs > 0) {
    throw new Refusal(
      "rate_limited",
      `The key ${quote(caller.name)} is over its limit of ${perMinute} requests a minute. ` +
        "Nothing was stored. Wait as long as Retry-After says.",
      { retryAfterMs },
    );
  }
  if (paidOffAt.size >= COUNTED_KEYS && !paidOffAt.has(caller.id)) paidOffAt.clear();
  paidOffAt.set(caller.id, until);
}
