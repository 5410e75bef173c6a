import { describeFact, factStatus, type Transition } from "#core/fact.ts";
import type { Observation } from "#core/schemas/observation.ts";
import { nextId, saver, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { owe } from "./holds/debts.ts";
import { mustDeliver } from "./holds/settling.ts";
import { facts } from "./tables.ts";

export type Fact = typeof facts.$inferSelect;
type Extras = Partial<Pick<Fact, "value" | "eventAt" | "writtenAt" | "anchor">>;

const selectByKey = selecter(facts, "where key = ?");
const saveFact = saver(facts);
export const allFacts = selecter(facts, "where dropped = 0 order by id");
export const factsAfter = selecter(facts, "where id > ? and dropped = 0 order by id limit ?");

export function findFact(context: SourceContext, key: string): Fact | undefined {
  return selectByKey(context, key).find(({ dropped }) => !dropped);
}

export const raised = ({ kind }: Transition): boolean =>
  kind !== "unchanged" && kind !== "confirmed" && kind !== "suspect";

/** Stores what a rule made of a fact, with its event and what is owed to holders for it. */
export function putFact(
  context: SourceContext,
  key: string,
  step: Transition,
  extras: Extras = {},
): Fact {
  const { now } = context;
  const [before] = selectByKey(context, key);
  const kept = before && !before.dropped ? before : undefined;
  const blank = { value: null, eventAt: null, writtenAt: null, anchor: null };
  const fact: Fact = {
    ...(kept ?? blank),
    ...step.fact,
    ...extras,
    id: before?.id ?? nextId(context, facts),
    key,
    stamp: kept && step.kind === "unchanged" ? kept.stamp : context.stamp(),
    dropped: false,
  };
  if (!kept) fact.generation = Math.max(context.state.floor, before?.generation ?? 0) + 1;
  if (kept && JSON.stringify(fact) === JSON.stringify(kept)) return kept;
  saveFact(context, fact);

  if (before && !mustDeliver(before, fact, now)) return fact;
  if (before) owe(context, key);
  const { version, digest, generation, cause } = fact;
  const data = { key, version, digest, generation, status: factStatus(fact, now), cause };
  context.record(`fact.${step.kind}`, data);
  return fact;
}

export function describe(context: SourceContext, fact: Fact): Observation {
  return {
    ...describeFact(fact.key, fact, context.now),
    source: context.name,
    incarnation: context.state.incarnation,
    value: fact.value === null ? undefined : JSON.parse(fact.value),
  };
}
