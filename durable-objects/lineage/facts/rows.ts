import { factName } from "#core/describe.ts";
import { describeFact, factStatus, LAPSED } from "#core/fact.ts";
import { Refusal } from "#core/problem.ts";
import type { FactRef, Observation, SuspectFact, Waiver } from "#core/schemas/observation.ts";
import { optionalTimestamp } from "#core/time.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type FactRow, facts, sourceLinks } from "../tables.ts";

const selectByKey = selecter(facts, "where source = ? and key = ? and replaced = 0");
const selectByIds = selecter(facts, "where id in (select value from json_each(?)) order by id");
const selectById = selecter(facts, "where id = ?");
const selectLink = selecter(sourceLinks, "where source = ?");

export function findFact(context: LineageContext, { source, key }: FactRef): FactRow | undefined {
  return selectByKey(context, source ?? "", key)[0];
}

export function requireFact(context: LineageContext, ref: FactRef): FactRow {
  const fact = findFact(context, ref);
  if (fact) return fact;
  throw new Refusal("fact_not_found", `${context.name} has no fact ${factName(ref)}.`);
}

export function factById(context: LineageContext, id: number): FactRow {
  const [fact] = selectById(context, id);
  if (!fact) throw new Error(`The store has lost fact row ${id}.`);
  return fact;
}

export function linkedIncarnation(context: LineageContext, source: string): string | undefined {
  return selectLink(context, source)[0]?.incarnation;
}

export function factsById(context: LineageContext, ids: number[]): FactRow[] {
  return selectByIds(context, JSON.stringify(ids));
}

type Version = { version: string; digest: string | null };

/** A generation's version and digest. Undefined for a source's generation that the lineage never saw. */
export function versionAt(
  context: LineageContext,
  fact: FactRow,
  generation: number,
): Version | undefined {
  const text = "select version, digest from fact_versions where fact = ? and generation = ?";
  return context.sql.exec<Version>(text, fact.id, generation).toArray()[0];
}

export function nameOf({ source, key }: { source: string; key: string }): FactRef {
  return source === "" ? { key } : { source, key };
}

export function activeWaiver(context: LineageContext, fact: FactRow): Waiver | undefined {
  return fact.waiver && Date.parse(fact.waiver.until) > context.now ? fact.waiver : undefined;
}

export function observationOf(context: LineageContext, fact: FactRow): Observation {
  return {
    ...nameOf(fact),
    ...describeFact(fact.key, fact, context.now),
    waiver: activeWaiver(context, fact),
  };
}

export function isSuspect(context: LineageContext, fact: FactRow): boolean {
  return factStatus(fact, context.now) === "suspect";
}

export function suspicionOf(fact: FactRow): SuspectFact {
  return { ...nameOf(fact), cause: fact.cause ?? LAPSED, since: optionalTimestamp(fact.doubtAt) };
}
