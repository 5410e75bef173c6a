import { eq, sql } from "drizzle-orm";
import { HEARD } from "#core/heard.ts";
import type { SourceExport } from "#core/schemas/source.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { storeFacts } from "./facts.ts";
import { awaitForgottenHolders } from "./holds/settle.ts";
import { dropPastValues } from "./holds/values.ts";
import { KINDS, kindOf } from "./kinds/index.ts";
import type { SourceKind } from "./kinds/kind.ts";
import { facts } from "./tables.ts";

const INCARNATION_BYTES = 12;
/** More than one fact can be written in years. */
const LEAP_WITHOUT_CLOCK = 2 ** 36;

/** Revokes every fact, as a change that holders must hear of, and starts again with none. */
export function reincarnate(context: SourceContext, cause: string): void {
  dropFacts(context, cause);
  forgetWatch(context);
}

/** Forgets what checks and webhooks have found, and the order of the events so far. */
function forgetWatch(context: SourceContext): void {
  for (const { tables = [] } of Object.values<SourceKind>(KINDS)) {
    for (const table of tables) context.db.delete(table).run();
  }
  context.save({ watch: {} });
}

function dropFacts(context: SourceContext, cause: string): void {
  dropPastValues(context);
  if (scalar(context, "select 1 from facts limit 1")) {
    const emptied = { dropped: true, value: null, doubtAt: null, anchor: null };
    const generation = sql`generation + 1`;
    storeFacts(
      context,
      { ...emptied, state: "revoked", generation, cause },
      eq(facts.dropped, false),
    );
  }
  context.save({
    incarnation: context.ports.randomHex(INCARNATION_BYTES),
    floor: highestGeneration(context),
    checkAt: null,
  });
  context.dropRunningChecks();
}

/**
 * A backup does not know how far generations and stamps went after it was taken. Neither rises
 * as fast as the clock's milliseconds, so both go on from there.
 */
function leapAhead(context: SourceContext, highestKnown = 0): void {
  const { now, state } = context;
  // A clock that is behind the one of an earlier restore gives no bound. A random distance then
  // keeps two restores of one backup apart.
  const distance = () => LEAP_WITHOUT_CLOCK + Number.parseInt(context.ports.randomHex(5), 16);
  const beyond = highestKnown > now ? highestKnown + distance() : now;
  context.save({ floor: Math.max(state.floor, beyond), stamp: Math.max(state.stamp, now) });
}

/**
 * Starts the incarnation that an export is restored into. A store that has been running since the
 * export has heard every event since then, and keeps their order. Any other store cannot tell
 * whether an event from before now is the newest.
 *
 * @param hadLife Whether this store held facts before the restore began.
 */
export function beginRestore(context: SourceContext, page: SourceExport, hadLife: boolean): void {
  const heardAll = page.incarnation === context.state.incarnation;
  dropFacts(context, "The source was restored from an export.");
  if (!heardAll && !kindOf(page.config).observed) forgetWatch(context);
  if (!heardAll) context.watch({ unheardUntil: context.now, forgotEvents: hadLife });
  context.watch({ lastCheck: undefined });
  leapAhead(context, page.generation);
  context.record("source.restored", { incarnation: context.state.incarnation });
}

/** The highest generation that any fact of this name has had. */
export function highestGeneration(context: SourceContext): number {
  return Math.max(context.state.floor, scalar(context, "select max(generation) from facts") ?? 0);
}

/** Starts a new incarnation in a store that was rolled back, and so has forgotten changes and holders. */
export function distrustStore(context: SourceContext): void {
  const cause = HEARD.rolledBack;
  leapAhead(context, highestGeneration(context));
  dropPastValues(context);
  const { config, floor } = context.state;
  // Facts that callers wrote cannot be found again, so they are kept, as suspect.
  if (config && kindOf(config).observed) {
    storeFacts(context, {
      generation: floor + 1,
      state: sql`iif(state = 'current', 'suspect', state)`,
      doubtAt: sql`iif(state in ('current', 'suspect'), ${context.now}, null)`,
      cause,
    });
    context.save({ incarnation: context.ports.randomHex(INCARNATION_BYTES) });
  } else {
    reincarnate(context, cause);
  }
  context.watch({ unheardUntil: context.now, forgotEvents: true });
  awaitForgottenHolders(context);
  context.save({ enlisted: false });
  context.record("source.restored", { incarnation: context.state.incarnation });
}
