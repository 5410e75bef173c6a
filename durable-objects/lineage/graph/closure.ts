import { LIMITS, NARROWING_LIMITS } from "#core/limits.ts";
import { factId } from "#core/revision.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import { remembered } from "#platform/object/remembered.ts";
import { numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factsById, findFact } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { LISTED_PINS, PIN_GENERATION, PIN_NARROWING, PIN_REQUIRED } from "../pins/rows.ts";
import type { ContentRow, FactRow, PinKey } from "../tables.ts";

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
  /** Every pin of the facts that callers have asked about. */
  pins: Map<string, Pin[]>;
  narrowPins?: NarrowPin[];
  /** No fact is suspect before `until`, as long as the lineage's count of doubts is still `doubts`. */
  noDoubt?: { until: number; doubts: number };
}

/** A required pin, and the version and digest of the generation that it read. */
export interface Pin {
  fact: number;
  generation: number;
  version: string | null;
  digest: string | null;
  /** The digest of its narrowing. Undefined for a whole pin. */
  narrowing: string | undefined;
  /** With the two before, this names a narrow pin's row. */
  serial: number;
}

type NarrowPin = PinKey & { fact: number };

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
  const rows = context.sql.exec<NeedRow>(
    `with recursive ${CLOSURE} select ${NEED} from ${CLOSURE_FACTS}
     where f.source != '' and not f.replaced group by +f.id`,
    JSON.stringify(ids),
  );
  return Array.from(rows, toNeed);
}

/** The columns of a {@link NeedRow}, for edges `e` that are grouped by their fact `f`. */
export const NEED = "f.source, f.key, max(e.pins is not null) as narrowed";
export type NeedRow = { source: string; key: string; narrowed: number };

export function toNeed({ source, key, narrowed }: NeedRow): Need {
  return narrowed ? { source, key, narrowed: true } : { source, key };
}

export function needsOf(context: LineageContext, { id, sources }: ContentRow): Need[] {
  if (sources === null) return [];
  const known = knownClosure(context, id).needs;
  if (known) return known;
  const needs = needsOfAll(context, [id]);
  knownClosure(context, id, needs.length).needs = needs;
  return needs;
}

type NamedPin = { source: string; key: string; narrowing: string | null };

/** The pins of these facts in a revision's closure, by `factId`. A fact outside it has no entry. */
export function pinsIn(
  context: LineageContext,
  id: number,
  refs: FactRef[],
): ReadonlyMap<string, Pin[]> {
  const { pins } = knownClosure(context, id);
  const unknown = refs.filter((ref) => !pins.has(factId(ref)));
  if (unknown.length === 0) return pins;
  // Facts of an earlier incarnation are pinned too, by revisions that are stale for it.
  const wanted = JSON.stringify(unknown.flatMap((ref) => findFact(context, ref)?.id ?? []));
  const rows = context.sql.exec<Omit<Pin, "narrowing"> & NamedPin>(
    `with recursive ${CLOSURE} select distinct f.source, f.key, e.fact, ${PIN_GENERATION} as generation,
       v.version, v.digest, ${PIN_NARROWING} as narrowing, coalesce(p.value ->> 'serial', 0) as serial
     from ${CLOSURE_FACTS} ${LISTED_PINS}
     left join fact_versions v on v.fact = e.fact and v.generation = ${PIN_GENERATION}
     where (f.replaced or +f.id in (select value from json_each(?2))) and ${PIN_REQUIRED}`,
    `[${id}]`,
    wanted,
  );
  const found = new Map<string, Pin[]>();
  for (const { source, key, narrowing, ...pin } of rows) {
    const name = factId({ source, key });
    const ofFact = found.get(name) ?? [];
    ofFact.push({ ...pin, narrowing: narrowing ?? undefined });
    found.set(name, ofFact);
    memory(context).entries++;
  }
  // Of a fact that was not asked about, this walk has found only the replaced pins.
  for (const name of unknown.map(factId)) {
    const ofFact = found.get(name);
    if (ofFact) pins.set(name, ofFact);
  }
  return pins;
}

/** The first narrow pins that a revision's closure requires, as many as a decision records. */
export function narrowPinsIn(context: LineageContext, id: number): NarrowPin[] {
  const known = knownClosure(context, id).narrowPins;
  if (known) return known;
  const pins = context.sql
    .exec<Pick<NarrowPin, keyof NarrowPin>>(
      `with recursive ${CLOSURE} select distinct e.fact, ${PIN_GENERATION} as generation,
         ${PIN_NARROWING} as narrowing, p.value ->> 'serial' as serial
       from ${CLOSURE_FACTS} ${LISTED_PINS} where ${PIN_NARROWING} is not null and ${PIN_REQUIRED} limit ?2`,
      `[${id}]`,
      NARROWING_LIMITS.judgedPerDecision,
    )
    .toArray();
  knownClosure(context, id, pins.length).narrowPins = pins;
  return pins;
}
