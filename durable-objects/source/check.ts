import { type Caller, SERVICE } from "#core/access.ts";
import { CRON_LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { RefreshAnswer, RefreshInput } from "#core/schemas/source.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar } from "#platform/object/statements.ts";
import { backoffMs } from "#shared/backoff.ts";
import { type SourceContext, wrongKind } from "./context.ts";
import { settle } from "./holds/settle.ts";
import { kindOf } from "./kinds/index.ts";
import { periodOf } from "./settings.ts";
import { statusOf } from "./status.ts";

interface Occasion {
  /** The commit that a waiting reader has seen. */
  readerAt?: string | undefined;
  /** The time for which this check was set. */
  due?: number | null;
}

/**
 * Checks now, unless the server has asked for a pause.
 *
 * @returns Whether it passed. One that was put off, or overtaken by a newer one, did not.
 */
function check(context: SourceContext, caller: Caller, occasion: Occasion = {}): Promise<boolean> {
  const running = run(context, caller, occasion).finally(() => {
    if (context.checks.running === running) context.checks.running = undefined;
  });
  context.checks.running = running;
  return running;
}

/** Readers share a check that is under way, and cannot cause more than one a second. */
export async function checkForReader(
  context: SourceContext,
  caller: Caller,
  at?: string,
): Promise<void> {
  const sinceLast = context.now - (context.state.watch.lastCheck?.at ?? 0);
  if (context.checks.running) await context.checks.running;
  else if (sinceLast >= SOURCE_LIMITS.minEveryMs) await check(context, caller, { readerAt: at });
}

/** Starts a check of its own: one that is under way may have read the page before it changed. */
export async function refresh(
  context: SourceContext,
  { head }: RefreshInput,
  caller: Caller,
): Promise<RefreshAnswer> {
  const kind = kindOf(context.config);
  if (!kind.check) throw wrongKind(context, "It has nothing to check: send it an observation.");
  const generations = () =>
    scalar(context, "select total(generation) from facts where dropped = 0");
  const before = generations();
  if (head && !kind.acceptHead) throw invalidField("head", "is only for a github source");
  const isPolled = periodOf(context.state) !== undefined;
  if (!isPolled && !head)
    throw invalidField("head", "is needed, as the source has no token to ask GitHub with");
  // After a check that failed or was put off, the next may yet fill a gap and leave plans intact.
  // Meanwhile the token may have been removed, and then the stated head would stand in for a poll.
  const hasLooked =
    !isPolled || ((await check(context, caller)) && periodOf(context.state) !== undefined);
  if (head && hasLooked) context.transact(caller, () => kind.acceptHead?.(context, head));
  const changed = generations() !== before;
  return { ...(await settle(context)), changed, source: statusOf(context) };
}

async function run(
  context: SourceContext,
  caller: Caller,
  { readerAt, due }: Occasion,
): Promise<boolean> {
  const { config, watch } = context.state;
  const at = context.tick();
  const everyMs = periodOf(context.state);
  const look = config && kindOf(config).check;
  if (!look || everyMs === undefined || (watch.pausedUntil ?? 0) > at) return false;
  const number = ++context.checks.started;
  const { reason, pausedUntil, apply } = await look(context, config, readerAt);
  if (number <= context.checks.applied) return false;
  const ok = reason === undefined;
  const store = () => {
    if (context.state.checkAt === due) context.save({ checkAt: null });
    apply();
    const { lastCheck } = context.state.watch;
    const failed = lastCheck?.ok === false ? lastCheck : undefined;
    const failingSince = ok ? undefined : failed ? failed.failingSince : at;
    context.watch({ lastCheck: { at, ok, reason, failingSince }, pausedUntil });
    if (ok) return;
    const delayMs = retryDelay(everyMs, at - (failed?.at ?? at));
    if (delayMs !== undefined)
      context.save({ checkAt: Math.max(context.now + delayMs, pausedUntil ?? 0) });
  };
  context.transact(caller, () => context.savingOnce(store));
  context.checks.applied = number;
  if (!ok) context.arm();
  return ok;
}

/**
 * How long after a failed check to try again without waiting for Cron, or nothing if Cron comes as
 * soon. Else one bad moment would keep a daily source suspect, and its gates shut, for a day.
 *
 * @param sinceLastFailureMs Given if the check before failed too, so that the waits double.
 */
function retryDelay(everyMs: number, sinceLastFailureMs = 0): number | undefined {
  const { firstRetryMs, longestRetryMs } = CRON_LIMITS;
  const delayMs = backoffMs(1, Math.max(firstRetryMs / 2, sinceLastFailureMs), longestRetryMs);
  return delayMs < everyMs ? delayMs : undefined;
}

/** The check runs in the source's own alarm, so a slow host holds up neither Cron nor other sources. */
export const checkJob: Job<SourceContext> = {
  name: "check",
  dueAt: (context) => context.state.checkAt,
  async run(context) {
    const due = context.state.checkAt;
    await check(context, SERVICE, { due });
    // A check that was paused or dropped has stored nothing.
    context.transact(SERVICE, () => {
      if (context.state.checkAt === due) context.save({ checkAt: null });
    });
    await settle(context);
  },
};
