import { LIMITS } from "#core/limits.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import { nextId, numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { fault } from "../health/fault.ts";
import { settingsOf, stateOf } from "../state.ts";
import { causes } from "../tables.ts";
import { retireExpired } from "./retirement.ts";
import { type Cause, storeCause } from "./rows.ts";

export interface Invalidation {
  /** For the event that tells of the change. `stale` names the first few. */
  summary: { staleCount: number; stale: RevisionRef[] };
  /** Call once that event is recorded, so that history shows the change before the fault. */
  faultOnOverflow(): void;
}

/** A query for the first revisions `r` that a cause reaches. It takes ?1 and ?2. */
interface Seeds {
  from: string;
  values: [SqlStorageValue, SqlStorageValue];
}

const LIVE = "r.cause is null and not r.dormant";

/** Marks what required one generation of a fact. */
export function invalidateFact(
  context: LineageContext,
  fact: number,
  generation: number,
): Invalidation {
  const from = `fact_edges e cross join revisions r on r.id = e.child
    where e.fact = ?1 and e.generation = ?2 and e.required = 1`;
  return invalidate(context, { fact, generation }, { from, values: [fact, generation] });
}

/** Marks an artifact's revisions from `liveFrom` on, and what required them. Call before the new one is stored. */
export function supersede(
  context: LineageContext,
  artifact: string,
  liveFrom: number,
  by: number,
): Invalidation {
  const from = "revisions r where r.artifact = ?1 and r.revision >= ?2";
  return invalidate(
    context,
    { artifact, supersededBy: by },
    { from, values: [artifact, liveFrom] },
  );
}

function invalidate(context: LineageContext, cause: Cause, seeds: Seeds): Invalidation {
  retireExpired(context);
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
  if (stale.length === 0) return { summary: { staleCount: 0, stale }, faultOnOverflow() {} };

  // One more than the bound is marked, to learn whether there were more. That mark is right too.
  const id = storeCause(context, cause, nextId(context, causes));
  context.sql.exec(
    `${reached} update revisions set cause = ?4 where id in (select id from reached)`,
    ...seeds.values,
    maxInvalidations + 1,
    id,
  );
  const staleCount = scalar(context, "select changes()") ?? 0;
  let overflow: string | undefined;
  if (staleCount > maxInvalidations)
    overflow = `more than ${maxInvalidations} revisions (maxInvalidations)`;
  else if (
    Math.min(staleCount, stateOf(context).height) > maxDepth &&
    isDeeper(context, seeds, id, maxDepth)
  ) {
    overflow = `revisions more than ${maxDepth} edges away (maxDepth)`;
  }
  return {
    summary: { staleCount, stale },
    faultOnOverflow: () =>
      overflow && fault(context, "overflow", `One change reached ${overflow}.`),
  };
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
