import { LIMITS } from "#core/limits.ts";
import type { SuspectFact, Waiver } from "#core/schemas/observation.ts";
import type { LineageContext } from "../context.ts";
import { activeWaiver, suspicionOf } from "../facts/rows.ts";
import type { ContentRow } from "../tables.ts";
import { doubtfulFacts, needsOf } from "./closure.ts";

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
  const suspect: SuspectFact[] = context.holds
    .lacking(needsOf(context, content), context.now)
    .slice(0, LIMITS.namedFacts)
    .map(({ source, key }) => ({ source, key, cause: context.holds.whyLacking(source) }));
  const waivers: Waiver[] = [];
  for (const fact of doubtfulFacts(context, content.id, WAIVERS_PER_DECISION + LIMITS.namedFacts)) {
    const waiver =
      waivable && waivers.length < WAIVERS_PER_DECISION ? activeWaiver(context, fact) : undefined;
    if (waiver) waivers.push(waiver);
    else if (fact.source === "" || context.holds.covers(fact, context.now))
      suspect.push(suspicionOf(fact));
  }
  return { suspect: suspect.slice(0, LIMITS.namedFacts), waivers };
}
