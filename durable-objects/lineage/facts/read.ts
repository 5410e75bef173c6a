import { page } from "#core/paging.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { Observation, ObservationPage, VersionAnswer } from "#core/schemas/observation.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { facts } from "../tables.ts";
import { observationOf, requireFact, versionAt } from "./rows.ts";
import { storedValue } from "./values.ts";

const selectOwn = selecter(facts, "where id > ? and +source = '' order by id limit ?");

export function getObservation(
  context: LineageContext,
  { key }: { key: string },
): { observation: Observation } {
  const fact = requireFact(context, { key });
  const text = storedValue(context, fact, fact.generation);
  return { observation: { ...observationOf(context, fact), value: text && JSON.parse(text) } };
}

export function getVersion(
  context: LineageContext,
  { key, generation }: { key: string; generation: number },
): VersionAnswer {
  const fact = requireFact(context, { key });
  if (generation === fact.generation) return getObservation(context, { key });
  const past = versionAt(context, fact, generation);
  if (!past) {
    throw new Refusal(
      "fact_not_found",
      `${quote(key)} is at generation ${fact.generation}, and no generation ${generation} of it is kept.`,
    );
  }
  const text = storedValue(context, fact, generation);
  const { version, digest } = past;
  const value = text && JSON.parse(text);
  return {
    observation: { key, version, generation, status: "past", digest: digest ?? undefined, value },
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
