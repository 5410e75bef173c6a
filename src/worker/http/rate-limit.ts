import type { Caller } from "#core/access.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { quote, Refusal } from "#core/problem.ts";
import { type Env, numberSetting } from "#platform/env.ts";

const MINUTE_MS = 60_000;
const COUNTED_KEYS = 10_000;

/**
 * For each key, the time at which its whole allowance is free again. Every request moves that time
 * later by its share of a minute. Each isolate counts for itself: a count shared between them would
 * put a second round trip before every decision.
 */
const freeAgainAt = new Map<string, number>();

/** For each key, when the last of its refusals has its turn. */
const lastTurnAt = new Map<string, number>();

const perMinuteOf = (env: Env) => numberSetting(env, "STILLHOLDS_REQUESTS_PER_MINUTE", 0);

/** Counts one request against its key, which may use up a minute's worth at once. */
export function takeRequest(env: Env, caller: Caller): void {
  const perMinute = perMinuteOf(env);
  if (perMinute === 0) return;
  const now = Date.now();
  const freeAt = freeAgainAt.get(caller.id) ?? 0;
  // No allowance reaches that far ahead, unless the clock has gone back.
  const from = freeAt > now + 2 * MINUTE_MS ? now : Math.max(freeAt, now);
  const until = from + MINUTE_MS / perMinute;
  const retryAfterMs = Math.round(until - now - MINUTE_MS);
  if (retryAfterMs > 0) {
    throw new Refusal(
      "rate_limited",
      `The key ${quote(caller.name)} is over its limit of ${perMinute} requests a minute. ` +
        "Nothing was stored. Wait as long as Retry-After says.",
      { retryAfterMs },
    );
  }
  if (freeAgainAt.size >= COUNTED_KEYS && !freeAgainAt.has(caller.id)) freeAgainAt.clear();
  freeAgainAt.set(caller.id, until);
}

/**
 * Holds back the answer to a denied or refused request while its key has a flood of them. A client
 * that loops on denials would otherwise spend its minute's worth as fast as the service can deny,
 * and then loop on 429, with everyone else queueing behind it. Requests with no key count as one key.
 */
export async function paceRefusal(env: Env, keyId = "anonymous"): Promise<void> {
  const perMinute = perMinuteOf(env);
  if (perMinute === 0) return;
  const { refusalBurst, refusalGapMs, refusalWaitMs } = SERVICE_LIMITS;
  const gapMs = Math.min(MINUTE_MS / perMinute, refusalGapMs);
  const now = Date.now();
  const after = Math.max(lastTurnAt.get(keyId) ?? 0, now - refusalBurst * gapMs);
  const turnAt = Math.min(after + gapMs, now + refusalWaitMs);
  if (lastTurnAt.size >= COUNTED_KEYS && !lastTurnAt.has(keyId)) lastTurnAt.clear();
  lastTurnAt.set(keyId, turnAt);
  if (turnAt > now) await scheduler.wait(turnAt - now);
}
