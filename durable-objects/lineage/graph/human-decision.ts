import { factName } from "#core/describe.ts";
import { factId } from "#core/revision.ts";
import type { LineageContext } from "../context.ts";
import { nameOf } from "../facts/rows.ts";
import type { RevisionRow } from "../tables.ts";
import { CLOSURE, CLOSURE_FACTS } from "./closure.ts";
import type { Inputs } from "./views.ts";

/**
 * Why a person's decision cannot be carried onto other inputs, if it cannot. A plan with the same
 * payload is not enough: the person decided under the facts beneath it, at any depth. Each of them
 * must have the content that it had, and stay required, so that no later step loses sight of it.
 */
export function whyAskAgain(
  context: LineageContext,
  row: RevisionRow,
  next: Inputs,
): string | undefined {
  const parents = next.parents.filter((pin) => pin.required).map((pin) => pin.row.id);
  const direct = next.facts.filter((pin) => pin.required).map((pin) => pin.fact);
  const digests = new Map(
    [...direct, ...factsUnder(context, parents)].map((fact) => [factId(fact), fact.digest]),
  );
  const lost = factsUnder(context, [row.id]).find(
    (fact) => digests.get(factId(fact)) !== fact.pinned,
  );
  if (!lost) return undefined;
  const what = digests.has(factId(lost))
    ? "has other content now"
    : "would not be required any more";
  return `it is a person's decision, and ${factName(nameOf(lost))} under it ${what}`;
}

/** The facts that these revisions require, each with its digest now and as it was pinned. */
function factsUnder(context: LineageContext, ids: number[]) {
  return context.sql
    .exec<{ source: string; key: string; digest: string; pinned: string | null }>(
      `with recursive ${CLOSURE} select distinct f.source, f.key, f.digest, v.digest as pinned
       from ${CLOSURE_FACTS}
       left join fact_versions v on v.fact = e.fact and v.generation = e.generation`,
      JSON.stringify(ids),
    )
    .toArray();
}
