import { termsOf } from "#core/rules/terms.ts";
import { type RuleTerms, ruleInput } from "#core/schemas/rule.ts";
import { validate } from "#core/validate.ts";
import { namedIn } from "../../io/named.ts";

/** The rules of a YAML or JSON file by name, each checked as the service will check it. */
export function rulesIn(file: string): Promise<Map<string, RuleTerms>> {
  return namedIn(file, "rule", (given) => termsOf(validate(ruleInput, given, "rule")));
}
