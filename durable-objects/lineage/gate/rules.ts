import type { Caller } from "#core/access.ts";
import { isRuled, RULED_CALLS, type SentRules, type UnderRules } from "#core/calls/under-rules.ts";
import { Refusal } from "#core/problem.ts";
import { factId } from "#core/revision.ts";
import { type Ruling, rulingOn } from "#core/rules/ruling.ts";
import type { RuleInForce } from "#core/schemas/rule.ts";
import type { AnyHandlers } from "#platform/object/host.ts";
import type { LineageContext } from "../context.ts";
import { pinsIn } from "../graph/closure.ts";
import type { LeaseRow } from "../tables.ts";
import type { Call, Step, Terms } from "./case.ts";

/** The rules travel with the caller, and only {@link withRules} puts them there. */
interface RuledCaller extends Caller {
  rules?: RuleInForce[];
}

/** It throws for a call that the Worker sends no rules with, which would otherwise pass as if there were none. */
export function rulesOf({ rules }: RuledCaller): RuleInForce[] {
  if (rules) return rules;
  throw new Error("A call that needs the rules is missing from RULED_CALLS.");
}

/** The last rules that a Worker asked each object to keep. They are in memory only. */
const kept = new WeakMap<LineageContext, SentRules>();

/**
 * Gives each handler of `RULED_CALLS` its rules. Such a call comes wrapped in `underRules`, or bare
 * if no rule can match it.
 */
export function withRules(handlers: AnyHandlers<LineageContext>): AnyHandlers<LineageContext> {
  const run = (context: LineageContext, sent: UnderRules<never>, caller: Caller) => {
    const list = listOf(context, sent.rules);
    const handler = isRuled(sent.call) ? handlers[sent.call] : undefined;
    if (!list || !handler) {
      const detail = `${context.name} cannot apply the rules yet. Try again.`;
      throw new Refusal("unavailable", detail, { rulesWanted: !list });
    }
    const ruled: RuledCaller = { ...caller, rules: list };
    return handler(context, sent.input, ruled);
  };
  const all: AnyHandlers<LineageContext> = { ...handlers, underRules: run };
  for (const call of RULED_CALLS)
    all[call] = (context, input, caller) => run(context, { call, input, rules: NO_RULES }, caller);
  return all;
}

const NO_RULES: SentRules = { list: [] };

function listOf(context: LineageContext, rules: SentRules): RuleInForce[] | undefined {
  if (rules.id !== undefined && rules.list) kept.set(context, rules);
  const earlier = kept.get(context);
  return rules.list ?? (earlier?.id === rules.id ? earlier?.list : undefined);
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
