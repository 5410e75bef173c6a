import { eq, sql } from "drizzle-orm";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { storeFacts } from "./facts.ts";
import { awaitForgottenHolders } from "./holds/settle.ts";
import { KINDS, kindOf } from "./kinds/index.ts";
import type { SourceKind } from "./kinds/kind.ts";
import { facts } from "./tables.ts";

const INCARNATION_BYTES = 12;

/** Revokes every fact, as a change that holders must hear of, and starts again with none. */
export function reincarnate(context: SourceContext, cause: string): void {
  if (scalar(context, "select 1 from facts limit 1")) {
    const emptied = { dropped: true, value: null, doubtAt: null, anchor: null };
    const generation = sql`generation + 1`;
    storeFacts(
      context,
      { ...emptied, state: "revoked", generation, cause },
      eq(facts.dropped, false),
    );
  }
  for (const { tables = [] } of Object.values<SourceKind>(KINDS)) {
    for (const table of tables) context.db.delete(table).run();
  }
  const floor = Math.max(
    context.state.floor,
    scalar(context, "select max(generation) from facts") ?? 0,
  );
  context.save({
    incarnation: context.ports.randomHex(INCARNATION_BYTES),
    floor,
    watch: {},
    checkAt: null,
  });
  context.dropRunningChecks();
}

/**
 * A backup does not know how far generations and stamps went after it was taken. Neither rises
 * as fast as the clock's milliseconds, so both go on from there.
 */
export function leapAhead(context: SourceContext): void {
  const { floor, stamp } = context.state;
  context.save({ floor: Math.max(floor, context.now), stamp: Math.max(stamp, context.now) });
}

/** Starts a new incarnation in a store that was rolled back, and so has forgotten changes and holders. */
export function distrustStore(context: SourceContext): void {
  const cause = "The source was restored from a backup.";
  leapAhead(context);
  const { config, floor } = context.state;
  // Facts that callers wrote cannot be found again, so they are kept, as suspect.
  if (config && kindOf(config).observed) {
    storeFacts(context, {
      generation: sql`generation + ${floor}`,
      state: sql`iif(state = 'current', 'suspect', state)`,
      doubtAt: sql`iif(state in ('current', 'suspect'), ${context.now}, null)`,
      cause,
    });
    context.save({ incarnation: context.ports.randomHex(INCARNATION_BYTES) });
  } else {
    reincarnate(context, cause);
  }
  awaitForgottenHolders(context);
  context.save({ enlisted: false });
  context.record("source.restored", { incarnation: context.state.incarnation });
}
