import { canonicalJson } from "#core/digest.ts";
import type { RuleTerms } from "#core/schemas/rule.ts";

/** A rule as one line for each thing that it says, such as `require.approvals: 1`. */
export function membersOf({
  match,
  require: { facts = [], ...others },
  mode,
}: RuleTerms): string[] {
  const members: [name: string, value: unknown][] = [
    ["mode", mode],
    ...Object.entries(match).map(([name, value]): [string, unknown] => [`match.${name}`, value]),
    ...facts.map((fact): [string, unknown] => ["require.facts", fact]),
    ...Object.entries(others).map(([name, value]): [string, unknown] => [`require.${name}`, value]),
  ];
  return members.flatMap(([name, value]) =>
    value === undefined ? [] : `${name}: ${canonicalJson(value)}`,
  );
}
