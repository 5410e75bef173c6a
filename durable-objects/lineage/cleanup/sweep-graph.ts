import { KEPT_GENERATIONS, KEPT_MS } from "#core/limits.ts";
import { numbers } from "#platform/object/statements.ts";
import { byAge, STEP_ROWS, type SweepPart, sweepJob } from "./sweep.ts";
import { sweepRevisions } from "./sweep-revisions.ts";

const sweepCauses: SweepPart = (context) => {
  const dropped = numbers(
    context,
    `delete from causes where id in (
       select id from causes where id not in (select cause from revisions where cause is not null) limit ${STEP_ROWS}
     ) returning id`,
  );
  return { next: dropped.length === STEP_ROWS ? 0 : null };
};

/** Old versions that nothing pins, and copies of sources' facts that nothing pins at all. */
const sweepFacts: SweepPart = (context, after) => {
  const ids = numbers(
    context,
    `select id from facts where id > ? order by id limit ${STEP_ROWS}`,
    after ?? 0,
  );
  const range = [after ?? 0, ids.at(-1) ?? 0];
  // The newest row stays, or its id would be given out again.
  const unusedCopy = `f.source != '' and f.id < (select max(id) from facts)
    and not exists (select 1 from fact_edges where fact = f.id)`;
  const versions = numbers(
    context,
    `delete from fact_versions where (fact, generation) in (
       select v.fact, v.generation from facts f cross join fact_versions v
       on v.fact = f.id and v.generation <= f.generation - iif(${unusedCopy}, 0, ${KEPT_GENERATIONS})
       where f.id > ? and f.id <= ?
       and not exists (select 1 from fact_edges where fact = v.fact and generation = v.generation)
       limit ${STEP_ROWS}
     ) returning fact`,
    ...range,
  );
  if (versions.length === STEP_ROWS) return { next: after ?? 0 };
  context.sql.exec(`delete from facts as f where id > ? and id <= ? and ${unusedCopy}`, ...range);
  return { next: ids.length === STEP_ROWS ? (ids.at(-1) ?? null) : null };
};

export const graphSweep = sweepJob("graph", [
  // A publication names its revisions, and is never younger than they are, so it goes first.
  byAge("publications", "idempotency_key", "", `at + ${KEPT_MS.revision}`),
  byAge("seen_events", "event_id", "", `at + ${KEPT_MS.eventId}`),
  sweepRevisions,
  sweepCauses,
  sweepFacts,
]);
