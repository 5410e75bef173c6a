import { factName } from "../describe.ts";
import { LIMITS } from "../limits.ts";
import { narrowingDigest, narrowingOf } from "../narrowing/identity.ts";
import { quote } from "../problem.ts";
import { factId } from "../revision.ts";
import { ASSURANCES, type Assurance, type Demands, type Unmet } from "../schemas/lease.ts";
import type { FactRef } from "../schemas/observation.ts";
import type { RequiredFact, RuleInForce, RuleMet } from "../schemas/rule.ts";
import { matchOf } from "./match.ts";
import { type Act, type Flaw, fillTemplate } from "./template.ts";

/** An effect, and the lineage in which it would run. */
export interface Proposal extends Required<Act> {
  lineage: string;
}

/** What a call gives a rule to check. */
export interface Showing extends Proposal {
  assurance: Assurance;
  /** The onceKey that no rule can replace: the caller's own, or the one that a used lease took. */
  onceKey: string | null;
  leaseIsUsed: boolean;
  /** Undefined for a step that carries none, and so skips `reread`. */
  reads: FactRef[] | undefined;
  /** The narrowing's digest for each required pin of a fact in the closure. A whole pin has none. */
  pinsOf(fact: FactRef): (string | undefined)[];
}

/** What some rules make of a call: what it lacks, and what the gate must still see to. */
export interface Finding {
  unmet: Unmet[];
  demands: Demands;
}

/** The finding of all enforced rules together, and that of each shadow rule apart. */
export interface Ruling extends Finding {
  met: RuleMet[];
  shadows: (Finding & { rule: string })[];
}

interface Matched {
  rule: RuleInForce;
  isCertain: boolean;
}

type Lack = Omit<Unmet, "rule">;

/** Applies the rules to a call. Undefined if none matches. */
export function rulingOn(rules: RuleInForce[], showing: Showing): Ruling | undefined {
  const matched = matching(rules, showing);
  if (matched.length === 0) return undefined;
  const enforced = findingOf(matched.filter(isEnforced), showing, {});
  // A shadow rule is judged as if it alone were enforced beside the others. It gave no onceKey to
  // a lease that has been used, and must not hold that against it.
  const { onceKey, onceKeyBy } = enforced.demands;
  return {
    ...enforced,
    met: matched.map(({ rule: { name, version, mode } }) => ({ name, version, mode })),
    shadows: matched
      .filter((one) => !isEnforced(one))
      .map((one) => ({
        rule: one.rule.name,
        ...findingOf([one], { ...showing, leaseIsUsed: false }, { onceKey, onceKeyBy }),
      })),
  };
}

/** How many keys the enforced rules want to approve an effect. */
export function approvalsFor(rules: RuleInForce[], proposal: Proposal): number {
  const enforced = matching(rules, proposal).filter(isEnforced);
  return Math.max(0, ...enforced.map(({ rule }) => rule.require.approvals ?? 0));
}

function matching(rules: RuleInForce[], proposal: Proposal): Matched[] {
  const matched: Matched[] = [];
  for (const rule of rules) {
    const match = matchOf(rule, proposal);
    if (match) matched.push({ rule, isCertain: match === "certain" });
  }
  return matched;
}

const isEnforced = ({ rule }: Matched) => rule.mode !== "shadow";

function findingOf(matched: Matched[], showing: Showing, demands: Demands): Finding {
  const unmet: Unmet[] = [];
  for (const one of matched) {
    const { name, require } = one.rule;
    const { approvals = 0, deduplicatesForMs } = require;
    if (approvals > (demands.approvals ?? 0))
      Object.assign(demands, { approvals, approvalsBy: name });
    // This alone lets more through, so it takes a `when` that was seen to be true.
    if (deduplicatesForMs !== undefined && one.isCertain)
      demands.deduplicatesForMs = Math.min(
        deduplicatesForMs,
        demands.deduplicatesForMs ?? Infinity,
      );
    const lacks = [
      otherLineage(require.lineage, showing),
      ...(require.facts ?? []).map((fact) => missingFact(fact, showing)),
      lowAssurance(require.assurance, showing),
      demandOnceKey(one, showing, demands),
    ];
    for (const lack of lacks) if (lack) unmet.push({ rule: name, ...lack });
  }
  return { unmet, demands };
}

// A detail goes into history, so it quotes a rule's template and never what fills it.

function unfilled(requirement: Lack["requirement"], template: string, { flaw }: Flaw): Lack {
  return { requirement, detail: `${quote(template)} cannot be filled in, since ${flaw}` };
}

function otherLineage(template: string | undefined, showing: Showing): Lack | undefined {
  if (template === undefined) return;
  const wanted = fillTemplate(template, showing);
  if (typeof wanted !== "string") return unfilled("lineage", template, wanted);
  if (wanted === showing.lineage) return;
  const detail = `the effect may run only in the lineage ${quote(template)}`;
  return { requirement: "lineage", detail, wanted };
}

function missingFact(fact: RequiredFact, showing: Showing): Lack | undefined {
  const key = fillTemplate(fact.key, showing);
  if (typeof key !== "string") return unfilled("facts", fact.key, key);
  const source = fact.source === undefined ? undefined : fillTemplate(fact.source, showing);
  if (typeof source === "object") return unfilled("facts", fact.source ?? "", source);

  const wanted = { source, key, ...narrowingOf(fact) };
  const pins = showing.pinsOf({ source, key });
  if (pins.length === 0)
    return { requirement: "facts", detail: `the revision must require ${factName(fact)}`, wanted };
  if (!pins.includes(undefined)) {
    const narrowing = narrowingDigest(fact);
    const how = narrowing ? "whole, or exactly as the rule narrows it" : "whole";
    const detail = `${factName(fact)} must be pinned ${how}`;
    if (!pins.includes(narrowing)) return { requirement: "facts", detail, wanted };
  }
  const isRead = (read: FactRef) => factId(read) === factId(wanted);
  if (!fact.reread || !showing.reads || showing.reads.some(isRead)) return;
  const detail = `the call must carry a read of ${factName(fact)}`;
  return { requirement: "reread", detail, wanted: { source, key } };
}

function lowAssurance(wanted: Assurance | undefined, { assurance }: Showing): Lack | undefined {
  if (!wanted || ASSURANCES.indexOf(assurance) >= ASSURANCES.indexOf(wanted)) return;
  const detail = `the assurance must be at least ${wanted}, and is ${assurance}`;
  return { requirement: "assurance", detail, wanted };
}

/** Adds a rule's onceKey to `demands`, or says why the call cannot take it. */
function demandOnceKey(
  { rule, isCertain }: Matched,
  showing: Showing,
  demands: Demands,
): Lack | undefined {
  const template = rule.require.onceKey;
  if (template === undefined) return;
  const lack = (detail: string, wanted?: string): Lack => ({
    requirement: "onceKey",
    detail,
    wanted,
  });
  // A used onceKey kills a lease, which must not happen on a guess that the effect could settle.
  if (!isCertain && showing.effect === undefined)
    return lack("the call must carry its effect, to tell whether the rule's onceKey applies");
  const wanted = fillTemplate(template, showing);
  if (typeof wanted !== "string") return unfilled("onceKey", template, wanted);
  const name = `the onceKey ${quote(template)}`;
  if (wanted.length > LIMITS.keyChars)
    return lack(`${name} would be longer than ${LIMITS.keyChars} characters`);
  if (showing.leaseIsUsed && showing.onceKey !== wanted)
    return lack(`the lease was used without ${name}`, wanted);
  if (showing.onceKey !== null && showing.onceKey !== wanted)
    return lack(`the service sets ${name}, so the call must send that one or none`, wanted);
  if (demands.onceKey !== undefined && demands.onceKey !== wanted)
    return lack(
      `${name} is not the one that the rule ${demands.onceKeyBy} sets, and an effect takes only one`,
    );
  Object.assign(demands, { onceKey: wanted, onceKeyBy: demands.onceKeyBy ?? rule.name });
  return undefined;
}

const NAMED_IN_A_SENTENCE = 3;

export function describeUnmet(unmet: Unmet[]): string {
  const named = unmet.slice(0, NAMED_IN_A_SENTENCE).map(({ rule, detail }, index) => {
    const isSameRule = rule === unmet[index - 1]?.rule;
    return isSameRule
      ? `; ${detail}`
      : `${index > 0 ? ". " : ""}The rule ${rule} is not met: ${detail}`;
  });
  return `${named.join("")}${unmet.length > NAMED_IN_A_SENTENCE ? "; and more" : ""}.`;
}
