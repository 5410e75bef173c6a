export const DEDUPLICATES_MS = 5000;

const ON_ORDER = { when: "has(effect.order)" };
const RULES = {
  // A fenced effect has no amount, so for that the condition fails and the rule applies.
  large: { match: { when: "effect.amount >= 600" }, require: { approvals: 2 } },
  approved: { match: ON_ORDER, require: { approvals: 1 } },
  policy: { match: ON_ORDER, require: { facts: [{ source: "s0", key: "b", reread: true }] } },
  order: { match: ON_ORDER, require: { facts: [{ key: "b", except: ["/note"] }] } },
  observed: { match: ON_ORDER, require: { assurance: "observed" } },
  home: { match: ON_ORDER, require: { lineage: "l{effect.order}" } },
  once: { match: ON_ORDER, require: { onceKey: "refund-{effect.order}" } },
  retried: { match: ON_ORDER, require: { deduplicatesForMs: DEDUPLICATES_MS } },
};

/** An admin puts another few rules in force, some of them in shadow mode. */
export function changeRules(client) {
  const { random } = client;
  client.rules = Object.entries(RULES)
    .filter(([name]) => random.chance(["once", "large"].includes(name) ? 0.5 : 0.28))
    .map(([name, rule]) => {
      const mode = random.chance(0.25) ? "shadow" : "enforce";
      return { name, version: 1, mode, ...rule };
    });
}
