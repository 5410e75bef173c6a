import { sql } from "drizzle-orm";
import { resumeEndpoints } from "#objects/notify/retries.ts";
import type { SourceContext } from "./context.ts";
import { storeFacts } from "./facts.ts";
import { kindOf } from "./kinds/index.ts";
import { writeRenewal } from "./renewal.ts";
import { periodOf } from "./settings.ts";
import { facts } from "./tables.ts";

const CAUSE = "The service's clock went back, so its age cannot be told.";

/**
 * Nobody knows which of the two times was the wrong one. A fact that has a validity turns suspect,
 * each hold is honoured for as long as it had left, and what waits for a time is brought forward.
 */
export function onClockSetBack(context: SourceContext, byMs: number): void {
  if (!context.stored) return;
  const { now } = context;
  context.sql.exec("update subscribers set hold_until = hold_until - ?", byMs);
  context.sql.exec("update debts set until = until - ?", byMs);
  context.sql.exec("update sweeps set due_at = min(due_at, ?)", now);
  resumeEndpoints(context);

  const { config, watch } = context.state;
  if (watch.unheardUntil) context.watch({ unheardUntil: Math.min(watch.unheardUntil, now) });
  if (config) kindOf(config).redate?.(context, byMs);

  writeRenewal(context);
  const timed = sql`dropped = 0 and (doubt_at is not null or observed_at > ${now})`;
  if (context.db.select({ id: facts.id }).from(facts).where(timed).limit(1).get()) {
    // A reading that is dated in the future cannot be put in order with the webhooks to come.
    const unordered = watch.lastWebhookAt === undefined ? sql`0` : sql`observed_at > ${now}`;
    const lapses = sql`state = 'current' and (doubt_at is not null or ${unordered})`;
    storeFacts(
      context,
      {
        state: sql`iif(${lapses}, 'suspect', state)`,
        cause: sql`iif(${lapses}, ${CAUSE}, cause)`,
        doubtAt: sql`iif(${lapses} or doubt_at > ${now}, ${now}, doubt_at)`,
        observedAt: sql`min(observed_at, ${now})`,
      },
      timed,
    );
  }

  if (periodOf(context.state) === undefined) return;
  const { lastCheck, pausedUntil } = context.state.watch;
  context.dropRunningChecks();
  context.watch({
    pausedUntil: pausedUntil && pausedUntil - byMs,
    lastCheck: lastCheck && {
      ...lastCheck,
      at: lastCheck.at - byMs,
      failingSince: lastCheck.failingSince && lastCheck.failingSince - byMs,
    },
  });
  context.save({ checkAt: now });
}
