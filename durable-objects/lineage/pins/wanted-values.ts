import type { WantedValues } from "#core/hold.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import { hasValue, sentValuesOf, versionsAfter } from "../facts/values.ts";
import type { Need } from "../holds/book.ts";
import { exists } from "../state.ts";
import { waitingPins } from "./rows.ts";

const { recentGenerations } = NARROWING_LIMITS;

/** Whether a narrow pin of this fact waits for a value. Whole pins are not even asked about. */
export function isWaiting(context: LineageContext, need: Need): boolean {
  return need.narrowed === true && exists(context) && waitingPins(context, need).length > 0;
}

/** Whether the source has to be asked for values before a narrow pin of this fact can be judged. */
export function lacksValues(context: LineageContext, need: Need): boolean {
  if (isWaiting(context, need)) return true;
  return need.valuesFrom !== undefined && wantedOf(context, need, [need]).generations.length > 0;
}

/** For a request to one source: the keys that narrow pins rest on or are about to, and what each lacks. */
export function wantedValues(context: LineageContext, needs: Need[]): WantedValues[] | undefined {
  const anyPins = exists(context) && scalar(context, "select 1 from narrow_pins limit 1") !== null;
  const byKey = new Map<string, Need[]>();
  for (const need of needs) {
    if (!need.narrowed && !(anyPins && hasUnbrokenPin(context, need))) continue;
    const same = byKey.get(need.key) ?? [];
    same.push(need);
    byKey.set(need.key, same);
  }
  const wanted = [...byKey.values()].flatMap((same) =>
    same[0] ? wantedOf(context, same[0], same) : [],
  );
  return wanted.length > 0 ? wanted : undefined;
}

function hasUnbrokenPin(context: LineageContext, { source, key }: Need): boolean {
  const text = `select 1 from facts f cross join narrow_pins n on n.fact = f.id
    where f.source = ? and f.key = ? and f.replaced = 0 and n.failure is null limit 1`;
  return scalar(context, text, source, key) !== null;
}

function wantedOf(context: LineageContext, name: Need, needs: Need[]): WantedValues {
  const fact = exists(context) ? findFact(context, name) : undefined;
  const current = fact?.generation ?? context.holds.held(name, context.now)?.copy.generation;
  const isRecent = (generation: number) =>
    current === undefined || (generation <= current && generation >= current - recentGenerations);
  const read = needs.flatMap((need) => need.valuesFrom ?? []).filter(isRecent);
  const waiting = fact ? waitingPins(context, name) : [];
  const starts = [...read, ...waiting.map((pin) => Math.max(pin.since, (pin.judgedTo ?? 0) + 1))];
  const wanted = new Set([...read, ...waiting.flatMap((pin) => [pin.generation, pin.since])]);
  if (current !== undefined && starts.length > 0) wanted.add(current);
  if (fact && starts.length > 0) {
    const first = starts.reduce((least, start) => Math.min(least, start));
    for (const seen of versionsAfter(context, fact, first - 1)) wanted.add(seen.generation);
  }
  const sent = sentValuesOf(context, name);
  const generations = [...wanted]
    .filter((generation) => !sent.has(generation) && !(fact && hasValue(context, fact, generation)))
    .sort((a, b) => a - b)
    .slice(0, 2 * recentGenerations);
  return { key: name.key, generations, after: current ?? 0 };
}
