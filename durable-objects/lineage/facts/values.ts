import type { SentValue } from "#core/hold.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists } from "../state.ts";
import type { FactRow } from "../tables.ts";
import { linkedIncarnation } from "./rows.ts";

/** Whether a kept revision pins the version `v`, so that it and its value must stay. */
export const PINNED_VERSION = `(
  exists (select 1 from fact_edges where fact = v.fact and generation = v.generation)
  or exists (select 1 from narrow_pins where fact = v.fact and generation = v.generation))`;

type Current = Pick<FactRow, "id" | "generation">;

function rowOfValue(fact: Current, generation: number): [from: string, ...values: number[]] {
  return generation === fact.generation
    ? ["fact_values where fact = ?", fact.id]
    : [
        "fact_versions where fact = ? and generation = ? and value is not null",
        fact.id,
        generation,
      ];
}

/** A generation's value as JSON text. Undefined if it had none, has not arrived or was dropped. */
export function storedValue(
  context: LineageContext,
  fact: Current,
  generation: number,
): string | undefined {
  const [from, ...values] = rowOfValue(fact, generation);
  const rows = context.sql.exec<{ value: string }>(`select value from ${from}`, ...values);
  return rows.toArray()[0]?.value;
}

export function hasValue(context: LineageContext, fact: FactRow, generation: number): boolean {
  const [from, ...values] = rowOfValue(fact, generation);
  return scalar(context, `select 1 from ${from}`, ...values) !== null;
}

/** A generation that the lineage saw. It is not `usable` if it was disputed or revoked. */
export interface Seen {
  generation: number;
  usable: boolean;
}

/** The generations after this one that the lineage saw, in order. The current one is always the last. */
export function versionsAfter(context: LineageContext, fact: FactRow, after: number): Seen[] {
  if (after >= fact.generation) return [];
  const past = context.sql.exec<{ generation: number; digest: string | null }>(
    `select generation, digest from fact_versions
     where fact = ? and generation > ? and generation < ? order by generation`,
    fact.id,
    after,
    fact.generation,
  );
  return [
    ...Array.from(past, ({ generation, digest }) => ({ generation, usable: digest !== null })),
    { generation: fact.generation, usable: true },
  ];
}

/** What the fact's source has just sent of it, by generation. Only its present incarnation counts. */
export function sentValuesOf(
  context: LineageContext,
  fact: { source: string; key: string },
): ReadonlyMap<number, SentValue> {
  const sent = context.sentValues.of(fact, context.now);
  if (!sent) return new Map();
  const linked = exists(context) ? linkedIncarnation(context, fact.source) : undefined;
  const incarnation = linked ?? context.holds.held(fact, context.now)?.incarnation;
  return sent.incarnation === incarnation ? sent.values : new Map();
}
