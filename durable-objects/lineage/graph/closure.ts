import { LIMITS } from "#core/limits.ts";
import { factId } from "#core/revision.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import { remembered } from "#platform/object/remembered.ts";
import { numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factsById, findFact } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import type { ContentRow, FactRow } from "../tables.ts";

/** The revisions in the JSON array ?1 and all that they require, as `closure`. */
export const CLOSURE = `closure(id) as (
  select value from json_each(?1)
  union
  select e.parent from closure cross join revision_edges e on e.child = closure.id and e.required
)`;

/** The required edges `e` of `closure` to its facts `f`. */
export const CLOSURE_FACTS = `closure
  cross join fact_edges e on e.child = closure.id and e.required
  cross join facts f on f.id = e.fact`;

/** This many take some megabytes. Past it, all that is remembered of closures is dropped. */
const MEMORY_ENTRIES = 50_000;

/** What is remembered of one closure. Its members never change, but doubt about its facts does. */
interface KnownClosure {
  needs?: Need[];
  /** The generation and version pinned, for the facts that callers have asked about. */
  pins: Map<string, Pin>;
  /** No fact is suspect before `until`, as long as the lineage's count of doubts is still `doubts`. */
  noDoubt?: { until: number; doubts: number };
}

export interface Pin {
  generation: number;
  version: string | null;
}

const memory = remembered((_: LineageContext) => ({
  closures: new Map<number, KnownClosure>(),
  entries: 0,
  doubts: 0,
}));

function knownClosure(context: LineageContext, id: number, growth = 0): KnownClosure {
  const known = memory(context);
  if (known.entries > MEMORY_ENTRIES) forgetClosures(context);
  let closure = known.closures.get(id);
  if (!closure) {
    closure = { pins: new Map() };
    known.closures.set(id, closure);
    known.entries++;
  }
  known.entries += growth;
  return closure;
}

/** For store-fact.ts, when rows that closures name have been replaced or dropped. */
export function forgetClosures(context: LineageContext): void {
  const known = memory(context);
  known.closures.clear();
  known.entries = 0;
}

/** For store-fact.ts, when a fact turns suspect or its deadline comes closer. */
export function noteDoubt(context: LineageContext): void {
  memory(context).doubts++;
}

/** When the first of the lineage's facts turned suspect, or will. It reads two index entries. */
function firstDoubt(context: LineageContext): number {
  const text = `select min(doubt_at) from (
    select min(doubt_at) as doubt_at from facts where state = 'current' and doubt_at is not null
    union all select min(doubt_at) from facts where state = 'suspect' and doubt_at is not null)`;
  return scalar(context, text) ?? Infinity;
}

export function anyDoubt(context: LineageContext): boolean {
  return firstDoubt(context) <= context.now;
}

/** The suspect facts of a revision's closure. Usually it is known without a walk that there are none. */
export function doubtfulFacts(
  context: LineageContext,
  id: number,
  limit: number = LIMITS.namedFacts,
): FactRow[] {
  const { now } = context;
  const { doubts } = memory(context);
  const closure = knownClosure(context, id);
  if (closure.noDoubt?.doubts === doubts && now < closure.noDoubt.until) return [];
  closure.noDoubt = { until: firstDoubt(context), doubts };
  if (now < closure.noDoubt.until) return [];
  const earliest = numbers(
    context,
    `with recursive ${CLOSURE} select distinct f.id from ${CLOSURE_FACTS}
     where f.doubt_at is not null order by f.doubt_at limit ?2`,
    `[${id}]`,
    limit,
  );
  const rows = factsById(context, earliest);
  closure.noDoubt = { until: Math.min(...rows.map((fact) => fact.doubtAt ?? Infinity)), doubts };
  return rows.filter((fact) => fact.doubtAt !== null && fact.doubtAt <= now);
}

/** The sources' facts that these revisions rest on. */
export function needsOfAll(context: LineageContext, ids: number[]): Need[] {
  if (scalar(context, "select 1 from source_links limit 1") === null) return [];
  return context.sql
    .exec<{ source: string; key: string }>(
      `with recursive ${CLOSURE} select distinct f.source, f.key from ${CLOSURE_FACTS}
       where f.source != '' and not f.replaced`,
      JSON.stringify(ids),
    )
    .toArray();
}

export function needsOf(context: LineageContext, { id, sources }: ContentRow): Need[] {
  if (sources === null) return [];
  const known = knownClosure(context, id).needs;
  if (known) return known;
  const needs = needsOfAll(context, [id]);
  knownClosure(context, id, needs.length).needs = needs;
  return needs;
}

/** The pins of these facts in a revision's closure, by `factId`. A fact outside it has no entry. */
export function pinsIn(
  context: LineageContext,
  id: number,
  refs: FactRef[],
): ReadonlyMap<string, Pin> {
  const { pins } = knownClosure(context, id);
  const unknown = refs.filter((ref) => !pins.has(factId(ref)));
  if (unknown.length === 0) return pins;
  // Facts of an earlier incarnation are pinned too, by revisions that are stale for it.
  const wanted = JSON.stringify(unknown.flatMap((ref) => findFact(context, ref)?.id ?? []));
  const rows = context.sql.exec<{
    source: string;
    key: string;
    generation: number;
    version: string | null;
  }>(
    `with recursive ${CLOSURE} select distinct f.source, f.key, e.generation, v.version from ${CLOSURE_FACTS}
     left join fact_versions v on v.fact = e.fact and v.generation = e.generation
     where f.replaced or +f.id in (select value from json_each(?2))`,
    `[${id}]`,
    wanted,
  );
  for (const { generation, version, ...ref } of rows)
    pins.set(factId(ref), { generation, version });
  memory(context).entries += unknown.length;
  return pins;
}
