import type { Caller } from "#core/access.ts";
import type { ObjectRpc, OutputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { isRuled, type SentRules, type UnderRules } from "#core/calls/under-rules.ts";
import { Refusal } from "#core/problem.ts";
import { mayMatch, type Place } from "#core/rules/match.ts";
import type { RuleInForce } from "#core/schemas/rule.ts";
import { type ObjectClient, objectClient } from "#platform/rpc.ts";

/** All the rules of the service at one moment. `id` differs whenever they do. */
export interface RuleSet {
  id: string;
  rules: RuleInForce[];
}

/** Up to this many rules cost less to send each time than a second call to a cold object would. */
const SENT_EVERY_TIME = 8;

/**
 * A client of one lineage, which sends the rules along with every call that they bear on, or the id
 * under which the object has kept them.
 *
 * @param isBusy Whether the lineage is called so often that keeping even a few rules pays.
 */
export function ruledClient(
  connect: () => ObjectRpc,
  lineage: string,
  caller: Caller,
  loadRules: () => Promise<RuleSet>,
  isBusy: (lineage: string) => boolean,
): ObjectClient<LineageCalls> {
  const plain = objectClient<LineageCalls>(connect, lineage, caller);
  return async (call, input, feature) => {
    if (!isRuled(call)) return plain(call, input, feature);
    const { id, rules } = await loadRules();
    const place = placeOf(lineage, input);
    const rulesFor = (where: Place) => rules.filter((rule) => mayMatch(rule, where));
    if (!rules.some((rule) => mayMatch(rule, place))) return plain(call, input, feature);

    type Ruled = { underRules(input: UnderRules): OutputOf<LineageCalls[typeof call]> };
    const send = (rules: SentRules) =>
      objectClient<Ruled>(connect, lineage, caller)("underRules", { call, input, rules }, feature);
    if (!isBusy(lineage)) {
      // Only the object knows a lease's target, so for a lease these may be many.
      const list = rulesFor(place);
      if (place.target !== undefined || list.length <= SENT_EVERY_TIME) return send({ list });
    }
    return send({ id }).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.problem.rulesWanted)) throw error;
      // What is kept must serve calls for any target.
      return send({ id, list: rulesFor({ lineage }) });
    });
  };
}

function placeOf(lineage: string, input: object): Place {
  const target = "target" in input && input.target;
  const operation = "operation" in input && input.operation;
  const isGiven = typeof target === "string" && typeof operation === "string";
  return isGiven ? { lineage, target, operation } : { lineage };
}
