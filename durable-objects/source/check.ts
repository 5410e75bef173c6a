import { type Caller, SERVICE } from "#core/access.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { periodOf } from "#core/source/config.ts";
import { retryDelay } from "#core/source/schedule.ts";
import type { Job } from "#platform/object/host.ts";
import type { SourceContext } from "./context.ts";
import { settle } from "./holds/settle.ts";
import { pollGithub } from "./kinds/github/poll.ts";
import { checkUrl } from "./kinds/url/check.ts";

/** What one look at a page or a repository found. */
export interface Check {
  /** Why it could not tell. */
  reason: string | undefined;
  pausedUntil: number | undefined;
  /** Stores the findings. Runs in a transaction, and only if no later check has ended first. */
  apply(): void;
}

/** Checks now, unless the server has asked for a pause. */
export function check(context: SourceContext, caller: Caller, readerAt?: string): Promise<void> {
  const running = run(context, caller, readerAt).finally(() => {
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
  else if (sinceLast >= SOURCE_LIMITS.minEveryMs) await check(context, caller, at);
}

async function run(context: SourceContext, caller: Caller, readerAt?: string): Promise<void> {
  const { config, secrets, watch } = context.state;
  const at = context.tick();
  const everyMs = periodOf(config, secrets);
  if (!config || config.kind === "push" || everyMs === undefined || (watch.pausedUntil ?? 0) > at)
    return;
  const number = ++context.checks.started;
  const { reason, pausedUntil, apply } = await (config.kind === "url"
    ? checkUrl(context, config)
    : pollGithub(context, config, readerAt));
  if (number <= context.checks.applied) return;
  context.transact(caller, () => {
    apply();
    context.watch({ lastCheck: { at, ok: reason === undefined, reason }, pausedUntil });
    if (reason === undefined) return;
    const failedAt = watch.lastCheck?.ok === false ? watch.lastCheck.at : at;
    const delayMs = retryDelay(everyMs, at - failedAt);
    if (delayMs !== undefined)
      context.save({ checkAt: Math.max(context.now + delayMs, pausedUntil ?? 0) });
  });
  context.checks.applied = number;
  if (reason !== undefined) context.arm();
}

/** The check runs in the source's own alarm, so a slow host holds up neither Cron nor other sources. */
export const checkJob: Job<SourceContext> = {
  name: "check",
  dueAt: (context) => context.state.checkAt,
  async run(context) {
    const due = context.state.checkAt;
    await check(context, SERVICE);
    context.transact(SERVICE, () => {
      if (context.state.checkAt === due) context.save({ checkAt: null });
    });
    await settle(context);
  },
};
