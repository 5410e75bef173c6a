import { factName } from "#core/describe.ts";
import { changeWasHeard } from "#core/fact.ts";
import { type Copy, isNewer } from "#core/hold.ts";
import { Refusal } from "#core/problem.ts";
import type { FactPin } from "#core/schemas/artifact.ts";
import { nextId, saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact, linkedIncarnation } from "../facts/rows.ts";
import {
  type FactEvent,
  storeFact,
  storeFactWithoutEvent,
  takeSentValues,
} from "../facts/store-fact.ts";
import { type FactRow, facts, sourceLinks } from "../tables.ts";
import type { Need } from "./book.ts";

const STEP_FACTS = 1000;

const saveLink = saver(sourceLinks);
const selectCopies = selecter(facts, "where source = ? and replaced = 0 limit ?");

/** Moves stored copies forwards. A key that nothing has pinned has no row, and is kept only with its hold. */
export function applyCopies(context: LineageContext, source: string, copies: Copy[]): void {
  for (const copy of copies) {
    const before = findFact(context, { source, key: copy.key });
    if (!before || !isNewer(copy, before)) continue;
    const after = { ...before, ...onOwnClock(copy, context.now) };
    const heard = changeWasHeard(after) && !changeWasHeard(before);
    if (after.generation !== before.generation || after.state !== before.state || heard) {
      storeFact(context, kindOf(before, after), before, after);
    } else {
      // A renewal is in the source's history already, and would only repeat in every subscriber's.
      storeFactWithoutEvent(context, before, after);
    }
  }
}

/** Call after {@link applyCopies}, with the keys whose values were asked for or sent. */
export function applyValues(
  context: LineageContext,
  source: string,
  keys: { key: string }[] = [],
): void {
  for (const key of new Set(keys.map(({ key }) => key))) {
    const fact = findFact(context, { source, key });
    if (fact) takeSentValues(context, fact);
  }
}

/** A fact counts as suspect from `doubtAt` on, so a source's fast clock must not put that in the future. */
function onOwnClock(copy: Copy, now: number): Copy {
  return copy.state === "suspect" ? { ...copy, doubtAt: Math.min(copy.doubtAt ?? now, now) } : copy;
}

function kindOf(before: FactRow, after: FactRow): FactEvent {
  if (after.state === "disputed" || after.state === "revoked") return after.state;
  if (after.generation !== before.generation) return "changed";
  return after.state === "suspect" ? "suspect" : "confirmed";
}

/** If the source was made again, every copy of it counts as changed, whatever its generation and content. */
export function adoptIncarnation(
  context: LineageContext,
  source: string,
  incarnation: string,
): void {
  if ((linkedIncarnation(context, source) ?? incarnation) === incarnation) return;
  saveLink(context, { source, incarnation });
  const step = () => selectCopies(context, source, STEP_FACTS);
  for (let rows = step(); rows.length > 0; rows = step()) {
    for (const fact of rows) storeFact(context, "replaced", fact, asReplaced(fact));
  }
}

function asReplaced(fact: FactRow): FactRow {
  return {
    ...fact,
    state: "revoked",
    replaced: true,
    doubtAt: null,
    cause: "Its source was made again.",
  };
}

/** The row of a held fact, stored now if nothing has pinned it before. */
export function rowForCopy(context: LineageContext, need: Need): FactRow | undefined {
  const held = context.holds.held(need, context.now);
  if (!held) return undefined;
  const stored = findFact(context, need);
  if (stored) return stored;
  const { source } = need;
  if (linkedIncarnation(context, source) === undefined)
    saveLink(context, { source, incarnation: held.incarnation });
  const fact = {
    ...onOwnClock(held.copy, context.now),
    id: nextId(context, facts),
    source,
    replaced: false,
    waiver: null,
  };
  storeFact(context, "created", undefined, fact);
  return fact;
}

/** The row that a pin names. Undefined if the source has no such fact. */
export function rowForPin(
  context: LineageContext,
  pin: FactPin & { source: string },
): FactRow | undefined {
  const { holds } = context;
  const fact = rowForCopy(context, pin);
  if (!fact && holds.isUnknown(pin)) return undefined;
  const incarnation = fact && linkedIncarnation(context, pin.source);
  if (!fact || (holds.hasFailed(pin.source) && holds.isBehind({ ...pin, atLeast: pin }))) {
    throw new Refusal(
      "dependency_unverified",
      `dependencies: ${factName(pin)} could not be read. ${holds.whyLacking(pin.source)} Try again.`,
    );
  }
  if ((pin.incarnation ?? incarnation) === incarnation) return fact;
  const earlier = asReplaced({
    ...fact,
    id: nextId(context, facts),
    generation: pin.generation,
    waiver: null,
  });
  storeFactWithoutEvent(context, undefined, earlier);
  return earlier;
}
