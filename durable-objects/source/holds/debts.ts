import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "../context.ts";

/** Leaves the holders time to be told first, so that idle subscribers never compete with them. */
const SWEEP_DELAY_MS = 500;
/** Stands for holders that a restored store has forgotten. Only time pays this debt. */
export const UNKNOWN_HOLDERS = "";

/**
 * Notes who must hear of the running transaction's change to one key, or to all. The holders are
 * found by the end of their holds, so idle subscribers cost nothing here.
 */
export function owe(context: SourceContext, key?: string): void {
  const [ofKey, bound] = key === undefined ? ["true", []] : ["key = ?", [key]];
  const stamp = context.stamp();
  context.sql.exec(
    `insert or ignore into debts (lineage, stamp, until)
     select lineage, ?, hold_until from subscribers s indexed by subscribers_hold
     where hold_until > ? and exists (select 1 from subscriptions where lineage = s.lineage and ${ofKey})`,
    stamp,
    context.now,
    ...bound,
  );
  // A pass that is under way goes on, or a busy key would never reach its last subscribers.
  context.sql.exec(
    `insert into sweeps (key, stamp, cursor, again, round, due_at)
     select key, ?, '', 0, 0, ? from facts
     where ${ofKey} and exists (select 1 from subscriptions where key = facts.key)
     on conflict do update set stamp = excluded.stamp, again = 1, round = 0, due_at = min(due_at, excluded.due_at)`,
    stamp,
    context.now + SWEEP_DELAY_MS,
    ...bound,
  );
}

/** Whether every holder has confirmed the changes up to a stamp, or has run out of time. */
export function isSettled(context: SourceContext, stamp: number): boolean {
  const query = "select 1 from debts where stamp <= ? and until > ? limit 1";
  return scalar(context, query, stamp, context.tick()) === null;
}
