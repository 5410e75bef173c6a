import { selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { facts } from "./tables.ts";

// A check that finds no change gives every current fact the same new deadline. That renewal is kept
// once, in the source's own row, and laid over each fact as it is read. Before any fact is written,
// it is written into their rows. So while there is a renewal, it covers every current fact.

type Fact = typeof facts.$inferSelect;

declare module "./tables.ts" {
  interface Watch {
    renewal?:
      | { stamp: number; observedAt: number; validForMs: number; doubtAt: number }
      | undefined;
  }
}

/** As `selecter`, for facts as they stand. Read their times through nothing else. */
export function factSelecter(clauses: string) {
  const select = selecter(facts, clauses);
  return (context: SourceContext, ...values: SqlStorageValue[]): Fact[] => {
    const { renewal } = context.state.watch;
    return select(context, ...values).map((fact) =>
      renewal && fact.state === "current" && fact.stamp <= renewal.stamp
        ? { ...fact, ...renewal, cause: null }
        : fact,
    );
  };
}

/** The deadline of every current fact, whatever their rows say. Undefined if their rows are right. */
export function renewedUntil(context: SourceContext): number | undefined {
  return context.state.watch.renewal?.doubtAt;
}

/**
 * Confirms every current fact as of `since`. It does nothing if one of them has lapsed or would end
 * sooner than it did, because holders must hear of that. The caller stores its findings afterwards
 * as usual, which writes nothing for a fact that was renewed here.
 */
export function renewFacts(context: SourceContext, since: number, maxAgeMs: number | null): void {
  if (maxAgeMs === null) return;
  const doubtAt = since + maxAgeMs;
  const { first, last } = deadlines(context);
  if (first === null || last === null || first <= context.now || last > doubtAt) return;
  const stamp = context.stamp();
  context.watch({ renewal: { stamp, observedAt: since, validForMs: maxAgeMs, doubtAt } });
}

function deadlines(context: SourceContext): { first: number | null; last: number | null } {
  const until = renewedUntil(context);
  if (until !== undefined) return { first: until, last: until };
  return context.sql
    .exec<{ first: number | null; last: number | null }>(
      "select min(doubt_at) as first, max(coalesce(doubt_at, ?)) as last from facts where state = 'current'",
      Number.MAX_SAFE_INTEGER,
    )
    .one();
}

/** Brings the rows up to date. Call it before writing a fact, or choosing facts by their times in SQL. */
export function writeRenewal(context: SourceContext): void {
  const { renewal } = context.state.watch;
  if (!renewal) return;
  context.sql.exec(
    `update facts set stamp = ?1, observed_at = ?2, valid_for_ms = ?3, doubt_at = ?4, cause = null
     where state = 'current' and stamp <= ?1`,
    renewal.stamp,
    renewal.observedAt,
    renewal.validForMs,
    renewal.doubtAt,
  );
  context.watch({ renewal: undefined });
}
