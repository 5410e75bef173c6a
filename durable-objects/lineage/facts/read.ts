import { page } from "#core/paging.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { Observation, ObservationPage } from "#core/schemas/observation.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { facts, factValues } from "../tables.ts";
import { observationOf, requireFact } from "./rows.ts";

const selectValue = selecter(factValues, "where fact = ?");
const selectOwn = selecter(facts, "where id > ? and +source = '' order by id limit ?");

export function getObservation(
  context: LineageContext,
  { key }: { key: string },
): { observation: Observation } {
  const fact = requireFact(context, { key });
  const [stored] = selectValue(context, fact.id);
  return {
    observation: { ...observationOf(context, fact), value: stored && JSON.parse(stored.value) },
  };
}

export function listObservations(context: LineageContext, query: PageQuery): ObservationPage {
  const { rows, next } = page(
    query.limit,
    (size) => selectOwn(context, query.after ?? 0, size),
    (row) => row.id,
  );
  return { observations: rows.map((row) => observationOf(context, row)), next };
}
