import type { Tally } from "#core/schemas/artifact.ts";
import { numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { WAITING } from "../pins/rows.ts";
import { isWaiting } from "../pins/wanted-values.ts";
import { isFaulted } from "../state.ts";
import { anyDoubt } from "./closure.ts";
import { IS_LATEST } from "./read.ts";

const COPIES_HELD = 10_000;

/** For a query on `revisions`: keeps each artifact's latest, unless it is retired at this time. */
export const isLiveAt = (now: string) =>
  `retired_at is null and (expires_at is null or expires_at > ${now}) and ${IS_LATEST}`;

const STALE = `from revisions where cause is not null and ${isLiveAt("?1")}`;
const SUSPECT = `from revisions where cause is null and ${isLiveAt("?1")} and id in (
  with recursive reached(id) as (
    select e.child from facts f cross join fact_edges e on e.fact = f.id and e.required = 1
    where f.doubt_at <= ?1 or +f.id in (select value from json_each(?2))
    union
    select e.child from facts f cross join fact_edges e on e.fact = f.id and e.required = 1
    where ?3 and f.source > '' and ${WAITING}
    union
    select e.child from reached cross join revision_edges e on e.parent = reached.id and e.required = 1
  ) select id from reached
)`;

/** The lineage's copies. Any may have changed while the lineage was idle, and made more revisions stale. */
export function liveCopies(context: LineageContext): Need[] {
  return context.sql
    .exec<{ source: string; key: string }>(
      "select source, key from facts where source > '' and replaced = 0 limit ?",
      COPIES_HELD,
    )
    .toArray();
}

/** The values for {@link SUSPECT}, or nothing if no revision can be suspect. */
function doubtsOf(context: LineageContext): SqlStorageValue[] | undefined {
  const copies = liveCopies(context);
  const unheld = context.holds
    .lacking(copies, context.now)
    .flatMap((need) => findFact(context, need)?.id ?? []);
  const waits = copies.some((copy) => isWaiting(context, { ...copy, narrowed: true }));
  if (unheld.length === 0 && !waits && !anyDoubt(context)) return undefined;
  return [context.now, JSON.stringify(unheld), Number(waits)];
}

/** The first latest revisions that are stale, then those that are suspect. Neither crowds out the other. */
export function troubled(context: LineageContext, limit: number): number[] {
  const doubts = doubtsOf(context);
  const stale = numbers(context, `select id ${STALE} order by id limit ?2`, context.now, limit);
  const suspect = doubts
    ? numbers(context, `select id ${SUSPECT} order by id limit ?4`, ...doubts, limit)
    : [];
  const room = Math.max(Math.ceil(limit / 2), limit - suspect.length);
  return [...stale.slice(0, room), ...suspect].slice(0, limit);
}

/** How the latest revisions of the whole lineage stand. A faulted lineage does not know. */
export function tallyOf(context: LineageContext): Tally | undefined {
  if (isFaulted(context)) return undefined;
  const count = (from: string, ...values: SqlStorageValue[]) =>
    scalar(context, `select count(*) ${from}`, ...values) ?? 0;
  const doubts = doubtsOf(context);
  const stale = count(STALE, context.now);
  const suspect = doubts ? count(SUSPECT, ...doubts) : 0;
  const unmarked = count(`from revisions where cause is null and ${isLiveAt("?1")}`, context.now);
  return { fresh: unmarked - suspect, suspect, stale };
}
