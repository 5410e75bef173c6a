// A narrow pin is judged when it is made and whenever its fact changes, never at the gate. Its row
// changes only when it breaks or has to wait, so a harmless change writes nothing here.

import { OVER_BUDGET } from "#core/budget.ts";
import { isOutdated } from "#core/fact.ts";
import type { Json } from "#core/json.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { isNarrow, narrowingDigest } from "#core/narrowing/identity.ts";
import { judge, needsPinnedValue } from "#core/narrowing/judge.ts";
import type { Failure } from "#core/schemas/narrowing.ts";
import type { Observation } from "#core/schemas/observation.ts";
import type { LineageContext } from "../context.ts";
import { findFact, versionAt } from "../facts/rows.ts";
import { type Seen, sentValuesOf, storedValue, versionsAfter } from "../facts/values.ts";
import type { FactRow, PinRow } from "../tables.ts";
import {
  equalPins,
  type FactInput,
  insertPin,
  noteJudgement,
  unbrokenPins,
  updatePin,
} from "./rows.ts";

type Verdict = Pick<PinRow, "judgedTo" | "failure" | "failedAt">;
type Pin = Omit<PinRow, keyof Verdict | "serial">;

const HOLDS: Verdict = { judgedTo: null, failure: null, failedAt: null };
const broken = (failure: PinRow["failure"], failedAt: number): Verdict => ({
  judgedTo: null,
  failure,
  failedAt,
});

/**
 * Judges a fact's pins on the versions that they have not been judged on.
 *
 * @param judgedTo The generation that the fact was at when they were last judged.
 * @returns The pins that broke, or undefined if the fact has none that could.
 */
export function judgePins(
  context: LineageContext,
  fact: FactRow,
  judgedTo: number,
): PinRow[] | undefined {
  const pins = unbrokenPins(context, fact.id);
  if (pins.length === 0) return undefined;
  noteJudgement(context);
  const versions = new Map<number, Seen[]>();
  return pins.flatMap((pin) => {
    const after = pin.judgedTo ?? judgedTo;
    const unjudged = versions.get(after) ?? versionsAfter(context, fact, after);
    versions.set(after, unjudged);
    const row = { ...pin, ...verdictOn(context, fact, pin, after, unjudged) };
    if (row.failure !== null || row.judgedTo !== pin.judgedTo) updatePin(context, row);
    return row.failure === null ? [] : row;
  });
}

/**
 * For a version that broke a narrow pin, and that the store knows only from history. That has no
 * value to say which narrow pins it broke, so all that it could have do. Recovery then sets the marks.
 */
export function breakOnMissedVersion(context: LineageContext, seen: Observation): void {
  const fact = findFact(context, seen);
  if (!fact || versionAt(context, fact, seen.generation)) return;
  for (const pin of unbrokenPins(context, fact.id)) {
    if (isNarrow(pin.terms) && pin.since < seen.generation)
      updatePin(context, { ...pin, ...broken("no_value", seen.generation) });
  }
}

/** The row for a new revision's pin: that of an equal pin, or a new one judged on every version since. */
export function placePin(context: LineageContext, input: FactInput): PinRow {
  const { fact, generation, narrowing: terms = {}, since = generation } = input;
  const pin = { fact: fact.id, generation, narrowing: narrowingDigest(terms) ?? "", since, terms };
  const equals = equalPins(context, fact.id, generation, pin.narrowing);
  const equal = equals.find((other) => other.since === since);
  // A value can be supplied later, and another request has a budget of its own.
  if (equal && equal.failure !== "no_value" && equal.failure !== "over_budget") return equal;
  // Further back than this, a version that would have broken the pin may have been swept.
  const verdict =
    isNarrow(terms) && since < fact.generation - NARROWING_LIMITS.recentGenerations
      ? broken("no_value", since)
      : verdictOn(context, fact, pin, since - 1, versionsAfter(context, fact, since - 1));
  if (equal && equal.failure === verdict.failure) return equal;
  const row = { ...pin, ...verdict, serial: (equals[0]?.serial ?? 0) + 1 };
  insertPin(context, row);
  return row;
}

/** Judges a pin on each version after `after`, in order, until it breaks or a value has not arrived. */
function verdictOn(
  context: LineageContext,
  fact: FactRow,
  pin: Pin,
  after: number,
  unjudged: Seen[],
): Verdict {
  const narrow = isNarrow(pin.terms);
  if (isOutdated(fact, narrow ? fact.generation : pin.generation))
    return broken("outdated", fact.generation);
  if (!narrow) return HOLDS;
  // A source's version that was read may be one that the lineage never saw.
  const isUnseen = after < pin.since && unjudged[0]?.generation !== pin.since;
  const first = isUnseen ? [{ generation: pin.since, usable: true }] : [];
  let judgedTo = after;
  for (const { generation, usable } of [...first, ...unjudged]) {
    if (!usable) return broken("outdated", generation);
    // Pins from different generations that last held on one version share a verdict this way.
    const canShare = judgedTo >= pin.since && !needsPinnedValue(pin.terms);
    let failure = canShare ? failureOf(context, fact, pin, judgedTo, generation) : "no_value";
    if (failure === "no_value") failure = failureOf(context, fact, pin, pin.generation, generation);
    if (failure === "no_value" && mayArrive(context, fact, [pin.generation, generation]))
      return { ...HOLDS, judgedTo };
    if (failure) return broken(failure, generation);
    judgedTo = generation;
  }
  return HOLDS;
}

/** Whether these are a source's versions, and it has not said that it lacks the value of one. */
function mayArrive(context: LineageContext, fact: FactRow, generations: number[]): boolean {
  const isLacking = (generation: number) =>
    sentValuesOf(context, fact).get(generation)?.value === null &&
    storedValue(context, fact, generation) === undefined;
  return fact.source !== "" && !generations.some(isLacking);
}

/** Why a narrowing does not hold between two stored versions of a fact, or undefined if it does. */
export function failureOf(
  context: LineageContext,
  fact: FactRow,
  { narrowing, terms }: Pick<PinRow, "narrowing" | "terms">,
  from: number,
  to: number,
): Failure | undefined {
  const { judging } = context;
  return withinBudget(() => {
    const value = parsedValue(context, fact, to);
    const pinned = parsedValue(context, fact, from);
    if (pinned === undefined || value === undefined) return "no_value";
    const question = `${fact.id}/${from}/${to}/${narrowing}`;
    return judging.once(question, () => judge(terms, pinned, value, judging.budget));
  });
}

/** Why a pin does not hold on a value that a caller has read, or undefined if it does. */
export function failureOnRead(
  context: LineageContext,
  fact: FactRow,
  pin: PinRow,
  value: Json,
): Failure | undefined {
  return withinBudget(() =>
    judge(pin.terms, parsedValue(context, fact, pin.generation), value, context.judging.budget),
  );
}

function withinBudget(work: () => Failure | undefined): Failure | undefined {
  try {
    return work();
  } catch (error) {
    if (error === OVER_BUDGET) return "over_budget";
    throw error;
  }
}

function parsedValue(context: LineageContext, fact: FactRow, generation: number): Json | undefined {
  const read = () => storedValue(context, fact, generation);
  return context.judging.value(`${fact.id}/${generation}`, read);
}
