import type { Caller } from "#core/access.ts";
import { factStatus } from "#core/fact.ts";
import type { HoldAnswer, HoldRequest } from "#core/hold.ts";
import { type Copy, HOLD_MARGIN_MS } from "#core/hold.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "../context.ts";
import { factSelecter } from "../renewal.ts";
import { subscribers } from "../tables.ts";
import { valuesFor } from "./values.ts";

const selectFacts = factSelecter("where key in (select value from json_each(?))");
const saveSubscriber = saver(subscribers);
export const selectSubscriber = selecter(subscribers, "where lineage = ?");

/** Stores the holder and reads its copies in one transaction, so that no change falls between. */
export function hold(
  context: SourceContext,
  { lineage, keys, narrowed }: HoldRequest,
  caller: Caller,
): HoldAnswer {
  return context.transact(caller, () => {
    const { now, state } = context;
    // A deleted source answers too: its new incarnation is how a lineage learns that its copies are dead.
    const holdMs = state.config?.holdMs ?? SOURCE_LIMITS.defaultHoldMs;
    const copies = selectFacts(context, JSON.stringify(keys)).map((fact) => toCopy(fact, now));
    if (copies.length > 0) {
      const [known] = selectSubscriber(context, lineage);
      saveSubscriber(context, {
        lineage,
        holdUntil: honouredUntil(now, holdMs, known?.holdUntil),
        grants: (known?.grants ?? 0) + 1,
        // The answer may be lost, so it never counts as having told the lineage anything.
        told: known?.told ?? state.stamp,
      });
      context.sql.exec(
        `insert into subscriptions (lineage, key, narrowed)
         select ?, keys.value, keys.value in (select value from json_each(?)) from json_each(?) keys where true
         on conflict do update set narrowed = excluded.narrowed where narrowed != excluded.narrowed`,
        lineage,
        JSON.stringify(narrowed?.map(({ key }) => key) ?? []),
        JSON.stringify(copies.map(({ key }) => key)),
      );
    }
    const values = narrowed && valuesFor(context, narrowed);
    return { incarnation: state.incarnation, now, holdMs, copies, values };
  });
}

/** The source's end of a hold: a margin after the lineage's, and never before an earlier grant's. */
export function honouredUntil(now: number, holdMs: number, earlier = 0): number {
  return Math.max(earlier, now + holdMs + HOLD_MARGIN_MS);
}

/** A fact as it is sent to a lineage. Only the source's clock can say that it has lapsed. */
export function toCopy(fact: Copy, now: number): Copy {
  const { key, stamp, version, digest, generation, observedAt, validForMs, doubtAt, cause } = fact;
  const state = factStatus(fact, now);
  return { key, stamp, version, digest, generation, state, observedAt, validForMs, doubtAt, cause };
}
