import { bug, LINEAGE } from "./bug.mjs";

/** Rules, and their shadow mode. */
export const RULES = [
  bug(
    "rules",
    "check no rule",
    `${LINEAGE}/gate/gate-order.ts`,
    "if (!ruling || !first) return;",
    "return;",
    {
      needs: ["rules"],
    },
  ),
  bug(
    "rules",
    "go by kept rules that have changed since",
    `${LINEAGE}/gate/rules.ts`,
    "earlier?.id === rules.id",
    "true",
    { needs: ["rules", "together"] },
  ),
  bug(
    "rules",
    "take no onceKey from a rule",
    `${LINEAGE}/gate/load.ts`,
    "(demands.onceKey ?? terms.onceKey)",
    "terms.onceKey",
    { needs: ["rules"] },
  ),
  bug(
    "rules",
    "ask for no second read",
    `${LINEAGE}/gate/rules.ts`,
    'step === "acquire" || step === "resend"',
    "true",
    { needs: ["rules"] },
  ),
  bug(
    "rules",
    "take any narrowing for the one that a rule names",
    "src/core/rules/ruling.ts",
    "!pins.includes(narrowing)",
    "false",
    { needs: ["rules", "narrow"] },
  ),
  bug(
    "rules",
    "enforce a shadow rule",
    "src/core/rules/ruling.ts",
    'rule.mode !== "shadow"',
    "true",
    { needs: ["rules"] },
  ),
  bug(
    "promise 7",
    "skip a rule whose condition fails",
    "src/core/rules/match.ts",
    'typeof result.value !== "boolean") return "assumed"',
    'typeof result.value !== "boolean") return undefined',
    { needs: ["rules", "fenced"] },
  ),
  bug(
    "promise 1",
    "free a rule's onceKey on the agent's word",
    `${LINEAGE}/leases/outcome.ts`,
    "ruleOnceKey || retries",
    "retries",
    { needs: ["rules"] },
  ),
];
