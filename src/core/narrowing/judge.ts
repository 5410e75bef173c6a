// The one evaluator of narrow pins, for the lineage and the proxy. It loads the CEL library, which
// the other files of this folder do not.

import { Budget, OVER_BUDGET } from "../budget.ts";
import { compile, ExpressionError, requireCondition } from "../cel/expression.ts";
import type { Json } from "../json.ts";
import { NARROWING_LIMITS } from "../limits.ts";
import type { Failure, Narrowing } from "../schemas/narrowing.ts";
import { type Diff, diffOf, sameJson } from "./diff.ts";
import { absentField, comparedPart } from "./parts.ts";

const VARIABLES = ["value", "pinned"];

/**
 * Refuses a condition that is not valid, with its position.
 *
 * @param field Where the request has the narrowing, such as `dependencies.0`.
 * @returns The steps that compiling it took.
 */
export function requireNarrowing(field: string, narrowing: Narrowing): number {
  if (narrowing.while === undefined) return 0;
  return requireCondition(`${field}.while`, narrowing.while, VARIABLES).compileSteps;
}

/**
 * Why a pin that read `pinned` does not hold on `value`, or undefined if it holds. Pass undefined for
 * a version that has no value. With an empty narrowing, the two must be equal.
 *
 * @param within A budget that this judgement shares with others, besides its own.
 * @example judge({ while: "value.balance >= 40" }, { balance: 900 }, { balance: 12 }) // "condition_false"
 */
export function judge(
  narrowing: Narrowing,
  pinned: Json | undefined,
  value: Json | undefined,
  within?: Budget,
): Failure | undefined {
  if (pinned === undefined || value === undefined) return "no_value";
  const budget = new Budget(NARROWING_LIMITS.stepsPerEvaluation, within);
  const { fields, except, while: condition } = narrowing;
  try {
    if (fields && absentField(pinned, fields, budget) !== undefined) return "field_absent";
    if (fields || except || condition === undefined) {
      const [before, now] = [pinned, value].map((side) => comparedPart(side, narrowing, budget));
      if (!sameJson(before, now, budget)) return "parts_differ";
    }
    if (condition === undefined) return undefined;
    const expression = compile(condition, VARIABLES);
    // Compiling is paid for whether or not it was cached, so that no verdict depends on the cache.
    within?.spend(expression.compileSteps);
    const result = expression.evaluate({ value, pinned }, budget);
    if (!result.ok) return result.failure === "error" ? "condition_failed" : "over_budget";
    if (result.value === true) return undefined;
    return result.value === false ? "condition_false" : "condition_failed";
  } catch (error) {
    if (error === OVER_BUDGET) return "over_budget";
    if (error instanceof ExpressionError) return "condition_failed";
    throw error;
  }
}

/**
 * Whether a verdict needs the very value that was read. If not, any value that the pin has held on
 * can stand in for it, because the compared parts of the two are equal.
 */
export function needsPinnedValue({ while: condition }: Narrowing): boolean {
  return condition !== undefined && /\bpinned\b/.test(condition);
}

/** The diff that explains a failure: of the compared parts if those differ, and otherwise of everything. */
export function diffFor(
  narrowing: Narrowing,
  failure: Failure | undefined,
  pinned: Json,
  value: Json,
): Diff {
  if (failure !== "parts_differ") return diffOf(pinned, value, narrowing.while);
  const before = comparedPart(pinned, narrowing);
  const nothing = Array.isArray(before) ? [] : {};
  const now = comparedPart(value, narrowing);
  return diffOf(before, now === undefined ? nothing : now);
}
