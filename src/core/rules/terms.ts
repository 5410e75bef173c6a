import { requireCondition } from "../cel/expression.ts";
import { RULE_LIMITS } from "../limits.ts";
import { requireNarrowing } from "../narrowing/judge.ts";
import { invalidField } from "../problem.ts";
import { NAME_PATTERN } from "../schemas/fields.ts";
import type { RuleInput, RuleTerms } from "../schemas/rule.ts";
import { WHEN_VARIABLES } from "./match.ts";
import { sampleOf } from "./template.ts";

/** Fills in the defaults of a rule that has passed its schema, or refuses what a schema cannot see. */
export function termsOf({ match = {}, require = {}, mode = "enforce" }: RuleInput): RuleTerms {
  if (JSON.stringify({ match, require }).length > RULE_LIMITS.ruleChars)
    throw invalidField("rule", `is longer than the limit of ${RULE_LIMITS.ruleChars} characters`);
  if (require.lineage !== undefined && match.prefixes) {
    throw invalidField(
      "match.prefixes",
      "does not go with require.lineage: an agent could escape the rule in a lineage outside the prefixes",
    );
  }
  if (match.when !== undefined) requireCondition("match.when", match.when, WHEN_VARIABLES);
  requireName("require.lineage", require.lineage);
  for (const [index, fact] of (require.facts ?? []).entries()) {
    requireName(`require.facts.${index}.source`, fact.source);
    requireNarrowing(`require.facts.${index}`, fact);
  }
  return { match, require, mode };
}

function requireName(field: string, template: string | undefined): void {
  if (template === undefined || NAME_PATTERN.test(sampleOf(template))) return;
  throw invalidField(field, "can never give a name, which is made of A-Z a-z 0-9 . _ - :");
}
