import * as z from "zod";
import { Refusal } from "#core/problem.ts";
import { termsOf } from "#core/rules/terms.ts";
import * as field from "#core/schemas/fields.ts";
import { type RuleTerms, ruleInput } from "#core/schemas/rule.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "../../io/errors.ts";
import { documentIn } from "../../io/yaml.ts";

const mapping = z.record(z.string(), z.unknown());
const wrapped = z.strictObject({ rules: z.unknown() });
/** A rule in a list carries its name. What `rules list --json` adds to it is passed over. */
const listed = z.looseObject({ name: z.string() }).transform(({ name, ...rule }) => {
  const { version: _version, updatedAt: _at, updatedBy: _by, ...terms } = rule;
  return [name, terms] as const;
});

/** The rules of a YAML or JSON file by name, each checked as the service will check it. */
export async function rulesIn(file: string): Promise<Map<string, RuleTerms>> {
  const rules = new Map<string, RuleTerms>();
  for (const [name, given] of entriesOf(await documentIn(file), file)) {
    if (rules.has(name)) throw new UsageError(`${file} has two rules named ${name}.`);
    try {
      rules.set(validate(field.name, name, "name"), termsOf(validate(ruleInput, given, "rule")));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const hint = error.message.includes("expected string, received object")
        ? " In YAML, a text that starts with { needs quotes."
        : "";
      throw new UsageError(`${file}, rule ${name}: ${error.message}${hint}`);
    }
  }
  return rules;
}

function entriesOf(document: unknown, file: string): (readonly [string, unknown])[] {
  const rules = wrapped.safeParse(document).data?.rules ?? document;
  const list = z.array(listed).safeParse(rules);
  if (list.success) return list.data;
  const byName = mapping.safeParse(rules);
  if (byName.success && !(rules === document && "rules" in byName.data))
    return Object.entries(byName.data);
  throw new UsageError(
    `${file} must hold "rules" alone, with each rule under its name or in a list with its "name". For no rules, write "rules: {}".`,
  );
}
