import { LIMITS } from "#core/limits.ts";
import type { SuspectFact, Waiver } from "#core/schemas/observation.ts";
import type { LineageContext } from "../context.ts";
import { activeWaiver, nameOf, suspicionOf } from "../facts/rows.ts";
import { WAITING } from "../pins/rows.ts";
import { isWaiting } from "../pins/wanted-values.ts";
import type { ContentRow } from "../tables.ts";
import { claimBehind } from "./claims.ts";
import { CLOSURE, CLOSURE_FACTS, doubtfulFacts, needsOf } from "./closure.ts";

/** A decision names every waiver that it used, so it can use only so many. */
const WAIVERS_PER_DECISION = 100;

export interface Doubts {
  suspect: SuspectFact[];
  /** Those that let other suspect facts pass. */
  waivers: Waiver[];
}

/** What cannot be verified in a revision's closure at this instant. Call it inside the deciding transaction. */
export function doubtsIn(
  context: LineageContext,
  content: ContentRow,
  { waivable }: { waivable: boolean },
): Doubts {
  const needs = needsOf(context, content);
  const suspect: SuspectFact[] = context.holds
    .lacking(needs, context.now)
    .slice(0, LIMITS.namedFacts)
    .map(({ source, key }) => ({ source, key, cause: context.holds.whyLacking(source) }));
  if (needs.some((need) => isWaiting(context, need))) suspect.push(...awaitedIn(context, content));
  const waivers: Waiver[] = [];
  for (const fact of doubtfulFacts(context, content.id, WAIVERS_PER_DECISION + LIMITS.namedFacts)) {
    const waiver =
      waivable && waivers.length < WAIVERS_PER_DECISION ? activeWaiver(context, fact) : undefined;
    if (waiver) waivers.push(waiver);
    else if (fact.source === "" || context.holds.covers(fact, context.now)) {
      const pin = { fact: fact.id, generation: fact.generation };
      suspect.push({ ...suspicionOf(fact), claim: claimBehind(context, nameOf(fact), pin) });
    }
  }
  return { suspect: suspect.slice(0, LIMITS.namedFacts), waivers };
}

/** The held facts whose narrow pins in this closure wait for a value. No waiver covers that. */
function awaitedIn(context: LineageContext, { id }: ContentRow): SuspectFact[] {
  return context.sql
    .exec<{ source: string; key: string }>(
      `with recursive ${CLOSURE} select distinct f.source, f.key from ${CLOSURE_FACTS} where ${WAITING}`,
      `[${id}]`,
    )
    .toArray()
    .filter((fact) => context.holds.covers(fact, context.now))
    .map((fact) => ({ ...fact, cause: "A value that its narrow pin needs has not arrived." }));
}
