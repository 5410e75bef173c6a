import type { Caller } from "#core/access.ts";
import type { SentRules, UnderRules } from "#core/calls/under-rules.ts";
import { Refusal } from "#core/problem.ts";
import { factId } from "#core/revision.ts";
import { type Ruling, rulingOn } from "#core/rules/ruling.ts";
import type { RuleInForce } from "#core/schemas/rule.ts";
import type { AnyHandlers } from "#platform/object/host.ts";
import type { LineageContext } from "../context.ts";
import { pinsIn } from "../graph/closure.ts";
import type { LeaseRow } from "../tables.ts";
import type { Call, Step, Terms } from "./case.ts";

/** The rules travel with the caller, so that no step can be decided for a caller without them. */
interface RuledCaller extends Caller {
  rules?: RuleInForce[];
}

export function rulesOf(caller: RuledCaller): RuleInForce[] {
  return caller.rules ?? [];
}

/** The last rules that a Worker asked each object to keep. They are in memory only. */
const kept = new WeakMap<LineageContext, SentRules>();

/** The handler of the call `underRules`, which runs another call under the rules that come with it. */
export function underRules(handlers: AnyHandlers<LineageContext>) {
  return (context: LineageContext, { call, input, rules }: UnderRules<never>, caller: Caller) => {
    if (rules.id !== undefined && rules.list) kept.set(context, rules);
    const earlier = kept.get(context);
    const list = rules.list ?? (earlier?.id === rules.id ? earlier?.list : undefined);
    const handler = handlers[call];
    if (!list || !handler) {
      const detail = `${context.name} cannot apply the rules yet. Try again.`;
      throw new Refusal("unavailable", detail, { rulesWanted: !list });
    }
    const ruled: RuledCaller = { ...caller, rules: list };
    return handler(context, input, ruled);
  };
}

/** What the caller's rules make of a step on a revision. Undefined if none matches. */
export function loadRuling(
  context: LineageContext,
  step: Step,
  { row, lease, terms }: { row: { id: number }; lease: LeaseRow | undefined; terms: Terms },
  { caller, effect, reads = [] }: Call,
): Ruling | undefined {
  const rules = rulesOf(caller);
  if (rules.length === 0) return undefined;
  const leaseIsUsed = Boolean(lease?.decisionId);
  return rulingOn(rules, {
    lineage: context.name,
    effect,
    target: terms.target,
    operation: terms.operation,
    assurance: terms.assurance,
    // Until the lease is used, a onceKey that a rule gave it yields to the rules of today.
    onceKey: lease?.usage?.ruleOnceKey && !leaseIsUsed ? null : terms.onceKey,
    leaseIsUsed,
    reads: step === "acquire" || step === "resend" ? undefined : reads,
    pinsOf: (fact) =>
      (pinsIn(context, row.id, [fact]).get(factId(fact)) ?? []).map((pin) => pin.narrowing),
  });
}
