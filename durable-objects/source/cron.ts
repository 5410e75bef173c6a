import { type Caller, SERVICE } from "#core/access.ts";
import type { Nothing } from "#core/calls/call.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { CRON_LIMITS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { inPool } from "#shared/pool.ts";
import type { SourceContext } from "./context.ts";
import { periodOf } from "./settings.ts";

/** Sets the time of the next check. A second wake before the check has run adds nothing. */
export function wake(
  context: SourceContext,
  { delayMs }: { delayMs: number },
  caller: Caller,
): Nothing {
  if (!context.stored) return {};
  context.transact(caller, () => {
    const checkAt = context.now + delayMs;
    if (periodOf(context.state) === undefined) context.save({ enlisted: false });
    else if (checkAt < (context.state.checkAt ?? Infinity)) context.save({ checkAt });
  });
  context.arm();
  return {};
}

/** Wakes a group of sources for Cron, which may make only so many calls of its own. */
export async function relay(
  context: SourceContext,
  { wakes }: Parameters<SourceCalls["relay"]>[0],
) {
  const failed: string[] = [];
  await inPool(wakes, CRON_LIMITS.atOnce, async ({ name, delayMs }) => {
    try {
      if (name === context.name) wake(context, { delayMs }, SERVICE);
      else
        await context.peer<SourceCalls>(
          "source",
          name,
          CRON_LIMITS.wakeTimeoutMs,
        )("wake", { delayMs });
    } catch {
      failed.push(name);
    }
  });
  return { failed };
}

/** Keeps Cron's list in step with the settings. Only the alarm does it, so its writes keep their order. */
export const enlistJob: Job<SourceContext> = {
  name: "enlist",
  dueAt: (context) => (context.state.enlisted ? null : 0),
  async run(context) {
    const everyMs = periodOf(context.state);
    await context.ports.schedule.enlist(context.name, everyMs, context.now);
    context.transact(SERVICE, () =>
      context.save({ enlisted: periodOf(context.state) === everyMs }),
    );
  },
};
