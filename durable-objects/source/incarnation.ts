import { SERVICE } from "#core/access.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { owe, UNKNOWN_HOLDERS } from "./holds/debts.ts";
import { honouredUntil } from "./holds/settling.ts";

const INCARNATION_BYTES = 12;

/** Revokes every fact, as a change that holders must hear of, and starts again with none. */
export function reincarnate(context: SourceContext, cause: string): void {
  const { sql } = context;
  if (scalar(context, "select 1 from facts limit 1")) {
    sql.exec(
      `update facts set dropped = 1, state = 'revoked', generation = generation + 1, value = null,
       doubt_at = null, anchor = null, cause = ?, stamp = ? where dropped = 0`,
      cause,
      context.stamp(),
    );
    owe(context);
  }
  sql.exec("delete from diffs");
  sql.exec("delete from seen_events");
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

/** For a store that was rolled back in place: it has also forgotten who holds it. */
export function distrustStore(context: SourceContext): void {
  const cause = "The source was restored from a backup.";
  leapAhead(context);
  const stamp = context.stamp();
  if (context.state.config?.kind === "push") {
    context.sql.exec(
      `update facts set generation = generation + ?, stamp = ?, cause = ?,
       doubt_at = iif(state in ('current', 'suspect'), ?, null), state = iif(state = 'current', 'suspect', state)`,
      context.state.floor,
      stamp,
      cause,
      context.now,
    );
    owe(context);
    context.save({ incarnation: context.ports.randomHex(INCARNATION_BYTES) });
  } else {
    reincarnate(context, cause);
  }
  const until = honouredUntil(context.now, SOURCE_LIMITS.holdMs);
  context.sql.exec("insert or replace into debts values (?, 0, ?)", UNKNOWN_HOLDERS, until);
  context.save({ enlisted: false });
  context.record("source.restored", { incarnation: context.state.incarnation });
}

/** Erases the facts of earlier incarnations once nobody is left to be told of them. */
export const purgeJob: Job<SourceContext> = {
  name: "purge",
  dueAt: (context) =>
    scalar(
      context,
      `select 0 from facts where dropped = 1
       and not exists (select 1 from debts) and not exists (select 1 from sweeps) limit 1`,
    ),
  run(context) {
    context.transact(SERVICE, () => {
      const batch = `select key from facts where dropped = 1 order by id limit ${LIMITS.batchItems}`;
      context.sql.exec(`delete from subscriptions where key in (${batch})`);
      context.sql.exec(`delete from facts where key in (${batch})`);
      context.sql.exec(
        "delete from subscribers where lineage not in (select lineage from subscriptions)",
      );
    });
  },
};
