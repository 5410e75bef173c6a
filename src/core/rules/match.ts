import { compile } from "../cel/expression.ts";
import { isUrlTemplate, matchUrl } from "../fencing/url-template.ts";
import type { Json } from "../json.ts";
import type { RuleTerms } from "../schemas/rule.ts";
import type { Act } from "./template.ts";

export const WHEN_VARIABLES = ["effect", "target", "operation"] as const;

/** Where an effect would run. */
export interface Place {
  lineage: string;
  target?: string | undefined;
  operation?: string | undefined;
}

/** Whether a rule may apply, by all but its `when`. What `place` leaves out rules nothing out. */
export function mayMatch({ match }: RuleTerms, place: Place): boolean {
  return (
    agree(match.operation, place.operation) &&
    (agree(match.target, place.target) || fitsTemplate(match.target, place.target)) &&
    (match.prefixes?.some((prefix) => place.lineage.startsWith(prefix)) ?? true)
  );
}

/** A rule may name a target by its adapter's URL template, which stands for every URL that it gives. */
function fitsTemplate(url = "", target = ""): boolean {
  return isUrlTemplate(url) && matchUrl({ url, allowSlashes: true }, target) !== undefined;
}

function agree(wanted: string | undefined, given: string | undefined): boolean {
  return wanted === undefined || given === undefined || wanted === given;
}

/**
 * Whether a rule applies. Only a `when` that gives false lets an effect out: one that cannot be
 * evaluated gives `assumed`, and the rule applies.
 */
export function matchOf(
  rule: RuleTerms,
  act: Required<Act> & { lineage: string },
): "certain" | "assumed" | undefined {
  if (!mayMatch(rule, act)) return undefined;
  if (rule.match.when === undefined) return "certain";
  const { effect, target, operation } = act;
  const when = compile(rule.match.when, WHEN_VARIABLES);
  if (effect === undefined && when.uses.has("effect")) return "assumed";
  const result = when.evaluate({ effect: isJson(effect) ? effect : null, target, operation });
  if (!result.ok || typeof result.value !== "boolean") return "assumed";
  return result.value ? "certain" : undefined;
}

/** An effect has been parsed from JSON, so it is enough that there is one. */
const isJson = (effect: unknown): effect is Json => effect !== undefined;
