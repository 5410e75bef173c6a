import { LIMITS } from "#core/limits.ts";
import type { Change, RevisionRef } from "#core/schemas/artifact.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factsById, nameOf, versionAt } from "../facts/rows.ts";
import {
  equalPins,
  LISTED_PINS,
  PIN_GENERATION,
  PIN_NARROWING,
  PIN_OUTDATED,
  PIN_REQUIRED,
} from "../pins/rows.ts";
import { type RevisionRow, revisions } from "../tables.ts";
import { claimBehind, supersededClaim } from "./claims.ts";
import { CLOSURE, CLOSURE_FACTS } from "./closure.ts";
import { type Cause, findCause, refOf } from "./rows.ts";

const PATH_REVISIONS = 50;
/** A denial looks this far for further changes. The first cause is stored, so it is always named. */
const SEARCH_REVISIONS = 2000;

const STALE_CLOSURE = `closure(id) as (
  select value from json_each(?1)
  union
  select r.id from closure
    cross join revision_edges e on e.child = closure.id and e.required
    cross join revisions r on r.id = e.parent where r.cause is not null
  limit ${SEARCH_REVISIONS}
)`;

const selectStaleParent = selecter(
  revisions,
  `join revision_edges e on e.parent = revisions.id
   where e.child = ?1 and e.required and revisions.cause is not null
   order by revisions.cause = ?2 desc, revisions.height limit 1`,
);

export function changeOf(context: LineageContext, cause: Cause | undefined): Change {
  if (cause?.artifact)
    return {
      reason: "superseded",
      artifact: cause.artifact,
      supersededBy: cause.supersededBy ?? undefined,
      claim: supersededClaim(context, cause.artifact, cause.supersededBy ?? null),
    };
  const [fact] = cause?.fact ? factsById(context, [cause.fact]) : [];
  if (!fact || typeof cause?.generation !== "number") return { reason: "recovered" };
  const pinned = {
    ...nameOf(fact),
    pinnedVersion: versionAt(context, fact, cause.generation)?.version,
    pinnedGeneration: cause.generation,
    narrowing: cause.narrowing ?? undefined,
    claim: claimBehind(context, nameOf(fact), { fact: fact.id, generation: cause.generation }),
  };
  if (fact.replaced) return { reason: "source_replaced", ...pinned };
  const reason = fact.state === "disputed" || fact.state === "revoked" ? fact.state : "changed";
  const change: Change = { reason, ...pinned, version: fact.version, generation: fact.generation };
  if (!cause.narrowing || reason !== "changed") return change;
  const { failure } =
    equalPins(context, fact.id, cause.generation, cause.narrowing).find((pin) => pin.failure) ?? {};
  return failure && failure !== "outdated" ? { ...change, failure } : change;
}

/** The columns of a {@link BrokenPin}, for a pin `p` of an edge `e`. */
export const BROKEN_PIN = `e.fact, ${PIN_GENERATION} as generation, ${PIN_NARROWING} as narrowing`;
export type BrokenPin = { fact: number; generation: number; narrowing: string | null };

/** What has moved in a revision's closure. `marked` says that stale marks can be trusted to lead there. */
export function causesIn(context: LineageContext, id: number, marked: boolean): Cause[] {
  const closure = `with recursive ${marked ? STALE_CLOSURE : CLOSURE}`;
  const values = [`[${id}]`, LIMITS.namedFacts];
  const pins = context.sql
    .exec<BrokenPin>(
      `${closure} select distinct ${BROKEN_PIN} from ${CLOSURE_FACTS} ${LISTED_PINS}
       where ${PIN_OUTDATED} limit ?2`,
      ...values,
    )
    .toArray();
  const superseded = context.sql
    .exec<{ artifact: string; supersededBy: number }>(
      `${closure} select distinct a.id as artifact, a.live_from as supersededBy from closure
     cross join revisions r on r.id = closure.id cross join artifacts a on a.id = r.artifact
     where r.revision < a.live_from limit ?2`,
      ...values,
    )
    .toArray();
  return [...pins, ...superseded];
}

/** Why a stale revision is stale: its first cause, then whatever else has moved since. */
export function changesIn(context: LineageContext, row: RevisionRow): Change[] {
  const first = row.cause === null ? [] : [findCause(context, row.cause) ?? {}];
  const distinct = new Map<string, Cause>();
  for (const cause of [...first, ...causesIn(context, row.id, row.cause !== null)]) {
    const { fact, generation, artifact, narrowing }: Cause = cause;
    const name = artifact
      ? `artifact ${artifact}`
      : `fact ${fact} ${generation} ${narrowing ?? ""}`;
    if (!distinct.has(name)) distinct.set(name, cause);
  }
  return [...distinct.values()]
    .slice(0, LIMITS.namedFacts)
    .map((cause) => changeOf(context, cause));
}

/** The revisions from a stale one up to the one that its cause touched directly. */
export function pathToCause(
  context: LineageContext,
  from: RevisionRow,
): { path: RevisionRef[]; pathTruncated: boolean } {
  const cause = from.cause === null ? undefined : findCause(context, from.cause);
  const touches = (row: RevisionRow) =>
    cause?.artifact === row.artifact ||
    context.sql
      .exec(
        `select 1 from fact_edges e ${LISTED_PINS} where e.child = ? and e.fact = ?
         and ${PIN_GENERATION} = ? and ${PIN_NARROWING} is ? and ${PIN_REQUIRED}`,
        row.id,
        cause?.fact ?? null,
        cause?.generation ?? null,
        cause?.narrowing ?? null,
      )
      .toArray().length > 0;
  const path: RevisionRef[] = [];
  let row: RevisionRow | undefined = from;
  while (row && path.length < PATH_REVISIONS) {
    path.push(refOf(row));
    row = touches(row) ? undefined : selectStaleParent(context, row.id, from.cause)[0];
  }
  return { path, pathTruncated: row !== undefined };
}
