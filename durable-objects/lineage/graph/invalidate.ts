import { LIMITS } from "#core/limits.ts";
import { isNarrow } from "#core/narrowing/identity.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import { nextId, numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { fault } from "../health/fault.ts";
import { settingsOf, stateOf } from "../state.ts";
import { causes, type PinRow } from "../tables.ts";
import { retireExpired } from "./retirement.ts";
import { type Cause, storeCause } from "./rows.ts";

export interface Invalidation {
  /**
   * For the event that tells of the change. `stale` names the first few. A dormant revision is not
   * counted, so only `brokeNarrowPin` tells a restore that its pin is broken for good.
   */
  summary: { staleCount: number; stale: RevisionRef[]; brokeNarrowPin?: true };
  /** Call once that event is recorded, so that history shows the change before the fault. */
  faultOnOverflow(): void;
}

/** A query for the first revisions `r` that a cause reaches. It takes ?1 and ?2. */
interface Seeds {
  from: string;
  values: [SqlStorageValue, SqlStorageValue];
}

const LIVE = "r.cause is null and not r.dormant";

/** One cause, and where its marks start. */
interface Start {
  cause: Cause;
  seeds: Seeds;
}

/**
 * Marks what required a fact, as one change.
 *
 * @param generation The generation that its whole pins have lost, if they have.
 * @param broken Its rows of `narrowPins` that have just broken. Undefined if it had none that held.
 */
export function invalidateFact(
  context: LineageContext,
  fact: number,
  generation: number | undefined,
  broken?: PinRow[],
): Invalidation {
  const starts = broken?.length ? startsOf(context, fact, broken) : [];
  if (generation !== undefined) {
    // Without the last condition the index alone answers, and only edges that list pins need it.
    const from = `fact_edges e cross join revisions r on r.id = e.child
      where e.fact = ?1 and e.generation = ?2 and e.required = 1 ${broken ? "and e.pins is null" : ""}`;
    starts.unshift({ cause: { fact, generation }, seeds: { from, values: [fact, generation] } });
  }
  const invalidation = invalidate(context, starts);
  if (broken?.some(({ terms }) => isNarrow(terms))) invalidation.summary.brokeNarrowPin = true;
  return invalidation;
}

/** The live revisions that require each of these pins, found in one pass over the fact's edges. */
function startsOf(context: LineageContext, fact: number, pins: PinRow[]): Start[] {
  const rows = context.sql.exec<{ pin: string; children: string }>(
    `select json_array(p.value ->> 'generation', p.value ->> 'narrowing', p.value ->> 'serial') as pin,
       json_group_array(r.id) as children
     from fact_edges e cross join revisions r on r.id = e.child cross join json_each(e.pins) p
     where e.fact = ? and e.generation >= ? and ${LIVE} and p.value ->> 'required' group by pin`,
    fact,
    pins.reduce((least, pin) => Math.min(least, pin.generation), Infinity),
  );
  const childrenOf = new Map(Array.from(rows, ({ pin, children }) => [pin, children]));
  const from = "json_each(?1) ids cross join revisions r on r.id = ids.value where ?2";
  return pins.flatMap(({ generation, narrowing, serial }): Start | Start[] => {
    const children = childrenOf.get(JSON.stringify([generation, narrowing, serial]));
    const cause = { fact, generation, narrowing: narrowing || null };
    return children ? { cause, seeds: { from, values: [children, 1] } } : [];
  });
}

/** Marks an artifact's revisions from `liveFrom` on, and what required them. Call before the new one is stored. */
export function supersede(
  context: LineageContext,
  artifact: string,
  liveFrom: number,
  by: number,
): Invalidation {
  const from = "revisions r where r.artifact = ?1 and r.revision >= ?2";
  const cause = { artifact, supersededBy: by };
  return invalidate(context, [{ cause, seeds: { from, values: [artifact, liveFrom] } }]);
}

/** The bounds are on the change as a whole, however many causes it has. */
function invalidate(context: LineageContext, starts: Start[]): Invalidation {
  retireExpired(context);
  const summary: Invalidation["summary"] = { staleCount: 0, stale: [] };
  let overflow: string | undefined;
  for (const start of starts) overflow ??= mark(context, start, summary);
  return {
    summary,
    faultOnOverflow: () =>
      overflow && fault(context, "overflow", `One change reached ${overflow}.`),
  };
}

/** Marks what one cause reaches, and adds that to `summary`. Returns the bound that it passed, if any. */
function mark(
  context: LineageContext,
  { cause, seeds }: Start,
  summary: Invalidation["summary"],
): string | undefined {
  const { maxInvalidations, maxDepth } = settingsOf(context);
  const reached = `with recursive reached(id) as (
      select r.id from ${seeds.from} and ${LIVE}
      union
      select r.id from reached
        cross join revision_edges e on e.parent = reached.id and e.required = 1
        cross join revisions r on r.id = e.child
        where ${LIVE}
      limit ?3
    )`;
  const stale = context.sql
    .exec<{ id: string; revision: number }>(
      `${reached} select r.artifact as id, r.revision from reached cross join revisions r on r.id = reached.id`,
      ...seeds.values,
      Math.min(LIMITS.namedFacts, maxInvalidations),
    )
    .toArray();
  if (stale.length === 0) return undefined;
  summary.stale = [...summary.stale, ...stale].slice(0, LIMITS.namedFacts);

  // One more than the bound is marked, to learn whether there were more. That mark is right too.
  const id = storeCause(context, cause, nextId(context, causes));
  context.sql.exec(
    `${reached} update revisions set cause = ?4 where id in (select id from reached)`,
    ...seeds.values,
    maxInvalidations - summary.staleCount + 1,
    id,
  );
  const staleCount = scalar(context, "select changes()") ?? 0;
  summary.staleCount += staleCount;
  if (summary.staleCount > maxInvalidations)
    return `more than ${maxInvalidations} revisions (maxInvalidations)`;
  const mayBeDeeper = Math.min(staleCount, stateOf(context).height) > maxDepth;
  return mayBeDeeper && isDeeper(context, seeds, id, maxDepth)
    ? `revisions more than ${maxDepth} edges away (maxDepth)`
    : undefined;
}

/** Walks level by level, since a depth inside the recursive query would visit a revision once for each path length. */
function isDeeper(context: LineageContext, seeds: Seeds, cause: number, maxDepth: number): boolean {
  let level = numbers(
    context,
    `select r.id from ${seeds.from} and r.cause = ?3`,
    ...seeds.values,
    cause,
  );
  const seen = new Set(level);
  for (let depth = 1; depth <= maxDepth && level.length > 0; depth++) {
    level = numbers(
      context,
      `select distinct r.id from json_each(?) level
       cross join revision_edges e on e.parent = level.value and e.required = 1
       cross join revisions r on r.id = e.child where r.cause = ?`,
      JSON.stringify(level),
      cause,
    ).filter((id) => !seen.has(id));
    for (const id of level) seen.add(id);
  }
  return level.length > 0;
}
