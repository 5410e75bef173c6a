import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";
import { ownerOf } from "./model.ts";
import { narrowingOf } from "./oracle.ts";

const ASSURANCES = ["declared", "observed", "revalidated", "fenced"];

/** The conditions that rules use, written out. One that cannot be evaluated matches. */
const CONDITIONS = {
  "effect.amount >= 600": ({ amount = Infinity }) => amount >= 600,
  "has(effect.order)": (effect) => "order" in effect,
};

const matching = ({ rules, input }) =>
  rules.filter(({ match }) => CONDITIONS[match.when](input.effect));

export const enforcedOn = (call) => matching(call).filter(({ mode }) => mode === "enforce");

/** Nothing is allowed that an enforced rule forbids. A shadow rule denies nothing, and says what it would. */
export function* rulesMet(run) {
  for (const { call, revision } of run.allows) {
    const leaseId = call.answer?.leaseId ?? call.input.leaseId;
    const { event } = run.passes.find(
      (pass) => pass.leaseId === leaseId && pass.event.data.assurance,
    );
    for (const { name, mode, require } of matching(call)) {
      const lack = lackOf(require, call, revision, event.data);
      if (mode === "enforce") {
        const key = require.onceKey && fill(require.onceKey, call);
        const lacksKey = key && call.call !== "validate" && usedKey(run, leaseId) !== key;
        if (lack || lacksKey)
          yield `${describe(call)} lacked ${lack ?? key}, which the rule ${name} needs`;
      } else if (
        lack &&
        call.answer?.allowed &&
        !call.answer.wouldDeny?.some(({ rule }) => rule === name)
      ) {
        yield `${describe(call)} lacked ${lack}, and the shadow rule ${name} did not say so`;
      }
    }
  }

  for (const call of run.operations) {
    const name = call.answer?.allowed === false && call.answer.rule;
    const isEnforced = (rule) => rule.name === name && rule.mode === "enforce";
    if (name && !matching(call).some(isEnforced))
      yield `${describe(call)} was denied by the rule ${name}, which is not enforced on it`;
  }
}

const fill = (template, { input }) => template.replace("{effect.order}", input.effect.order);

const usedKey = ({ passes }, leaseId) =>
  passes.find((pass) => pass.leaseId === leaseId && pass.event.type === "gate.allowed").event.data
    .onceKey;

function lackOf({ lineage, assurance, facts = [] }, call, revision, lease) {
  if (lineage && `lineage/${fill(lineage, call)}` !== call.owner) return "the right lineage";
  if (ASSURANCES.indexOf(lease.assurance) < ASSURANCES.indexOf(assurance)) return "assurance";
  for (const fact of facts) {
    const owner = ownerOf(call.owner, fact);
    const isPinned = [...revision.pins].some(
      (pin) =>
        pin.owner === owner &&
        pin.key === fact.key &&
        (!pin.narrowing || isDeepStrictEqual(pin.narrowing, narrowingOf(fact))),
    );
    if (!isPinned) return `a pin of ${owner}/${fact.key}`;
    const isRead = (read) => read.source === fact.source && read.key === fact.key;
    if (fact.reread && !call.input.reads?.some(isRead)) return `a read of ${owner}/${fact.key}`;
  }
  return undefined;
}
