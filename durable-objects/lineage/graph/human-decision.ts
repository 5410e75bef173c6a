import { factName } from "#core/describe.ts";
import { narrowingDigest } from "#core/narrowing/identity.ts";
import { factId } from "#core/revision.ts";
import type { LineageContext } from "../context.ts";
import { nameOf, versionAt } from "../facts/rows.ts";
import { LISTED_PINS, PIN_GENERATION, PIN_NARROWING, PIN_REQUIRED } from "../pins/rows.ts";
import type { RevisionRow } from "../tables.ts";
import { CLOSURE, CLOSURE_FACTS } from "./closure.ts";
import type { Inputs } from "./views.ts";

/** A required pin, with its fact's digest now and as it was read. */
type Pin = {
  source: string;
  key: string;
  narrowing: string | null;
  digest: string;
  pinned: string | null;
};

/**
 * Why a person's decision cannot be carried onto other inputs, if it cannot. A plan with the same
 * payload is not enough: the person decided under the facts beneath it, at any depth. Each of them
 * must have the content that it had, and be pinned whole or as it was, so that no later change
 * passes that would have ended the decision.
 */
export function whyAskAgain(
  context: LineageContext,
  row: RevisionRow,
  next: Inputs,
): string | undefined {
  const parents = next.parents.filter((pin) => pin.required).map((pin) => pin.row.id);
  const direct = next.facts
    .filter((pin) => pin.required)
    .map(({ fact, generation, narrowing = {} }) => ({
      ...fact,
      narrowing: narrowingDigest(narrowing) ?? null,
      pinned: versionAt(context, fact, generation)?.digest ?? null,
    }));
  const pins = [...direct, ...pinsUnder(context, parents)];
  const digests = new Map(pins.map((pin) => [factId(pin), pin.digest]));
  const terms = new Set(pins.map(termsOf));
  const flawOf = (pin: Pin) => {
    if (!digests.has(factId(pin))) return "would not be required any more";
    if (digests.get(factId(pin)) !== pin.pinned) return "has other content now";
    const isKept = terms.has(termsOf(pin)) || terms.has(termsOf({ ...pin, narrowing: null }));
    return isKept ? undefined : "would be pinned on other terms";
  };
  const lost = pinsUnder(context, [row.id]).find(flawOf);
  return (
    lost && `it is a person's decision, and ${factName(nameOf(lost))} under it ${flawOf(lost)}`
  );
}

function termsOf(pin: Pin): string {
  return `${pin.narrowing}/${pin.pinned}/${factId(pin)}`;
}

function pinsUnder(context: LineageContext, ids: number[]): Pin[] {
  return context.sql
    .exec<Pin>(
      `with recursive ${CLOSURE} select distinct f.source, f.key, ${PIN_NARROWING} as narrowing,
         f.digest, v.digest as pinned
       from ${CLOSURE_FACTS} ${LISTED_PINS}
       left join fact_versions v on v.fact = e.fact and v.generation = ${PIN_GENERATION}
       where ${PIN_REQUIRED}`,
      JSON.stringify(ids),
    )
    .toArray();
}
