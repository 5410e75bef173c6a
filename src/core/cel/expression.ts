// CEL for narrow pins, rules, mappings and the proxy. Importing this file loads the CEL and RE2 libraries, so
// the SDK and the claim commands must not.

import { TypeError as CelTypeError, Environment, ParseError } from "@marcbachmann/cel-js";
import { Budget } from "../budget.ts";
import type { Json } from "../json.ts";
import { NARROWING_LIMITS } from "../limits.ts";
import { invalidField, type Refusal } from "../problem.ts";
import { addMeters, toCel, underBudget } from "./meters.ts";
import { ExpressionError, type Metered, withMeters } from "./rewrite.ts";

export { ExpressionError };

/** An error is never a result. Its message could quote a value, so only its kind is given. */
export type Evaluation =
  { ok: true; value: unknown } | { ok: false; failure: "error" | "over_budget" };

export interface Expression {
  /** The type of its result, such as `bool` or `string`. It is `dyn` if that depends on the input. */
  type: string;
  /** The variables that it names. */
  uses: ReadonlySet<string>;
  /** What compiling it cost, in steps. */
  compileSteps: number;
  /**
   * Never throws. A whole number that CEL works out comes back as a `bigint`, and an object as a
   * `Map`. The variables must not be changed afterwards, since their CEL form is remembered.
   *
   * @param within A budget that this evaluation shares with others, besides its own.
   */
  evaluate(variables: Record<string, Json>, within?: Budget): Evaluation;
}

const KEPT_EXPRESSIONS = 1024;
/** A compiled expression takes memory in proportion to its steps. This many are some megabytes. */
const KEPT_STEPS = 8_000_000;

const environments = new Map<string, Environment>();
const compiled = { byText: new Map<string, Expression>(), steps: 0 };

/**
 * Compiles an expression over these variables, each of which holds any JSON.
 *
 * @throws {ExpressionError} If it is not valid, with the position.
 * @example compile("effect.cents > 5000", ["effect"]).evaluate({ effect: { cents: 7000 } })
 */
export function compile(text: string, variables: readonly string[]): Expression {
  const name = `${variables.join()}\n${text}`;
  const known = compiled.byText.get(name);
  if (known) return known;
  const expression = build(text, variables);
  compiled.byText.set(name, expression);
  compiled.steps += expression.compileSteps;
  for (const [oldest, { compileSteps }] of compiled.byText) {
    if (compiled.byText.size <= KEPT_EXPRESSIONS && compiled.steps <= KEPT_STEPS) break;
    compiled.byText.delete(oldest);
    compiled.steps -= compileSteps;
  }
  return expression;
}

/** As {@link compile}, for an expression that a request sent in `field`. */
export function requireExpression(
  field: string,
  text: string,
  variables: readonly string[],
): Expression {
  try {
    return compile(text, variables);
  } catch (error) {
    throw error instanceof ExpressionError ? refusalOf(field, error) : error;
  }
}

/** As {@link requireExpression}, for one that must give a boolean. */
export function requireCondition(
  field: string,
  text: string,
  variables: readonly string[],
): Expression {
  const expression = requireExpression(field, text, variables);
  if (expression.type === "bool" || expression.type === "dyn") return expression;
  throw refusalOf(
    field,
    new ExpressionError(`must give true or false, and gives ${expression.type}`, 0),
  );
}

function refusalOf(field: string, { message, position }: ExpressionError): Refusal {
  const refusal = invalidField(field, message);
  refusal.problem.position = position;
  return refusal;
}

function build(text: string, variables: readonly string[]): Expression {
  const { expressionChars, stepsPerEvaluation } = NARROWING_LIMITS;
  if (text.length > expressionChars)
    throw new ExpressionError(`is longer than ${expressionChars} characters`, expressionChars);
  const environment = environmentFor(variables);
  const { type, metered } = check(environment, text, variables);
  const run = environment.parse(metered.text);
  const uses = new Set(variables.filter((variable) => metered.names.has(variable)));
  return {
    type,
    uses,
    compileSteps: metered.compileSteps,
    evaluate(values, within) {
      const budget = new Budget(stepsPerEvaluation, within);
      try {
        budget.spend(metered.steps);
        const context = new Map<string, unknown>();
        for (const name of uses) {
          const json = values[name];
          if (json !== undefined) context.set(name, toCel(json));
        }
        const value: unknown = underBudget(budget, metered.patterns, () => run(context));
        // `||`, `&&`, `all` and `exists` pass over an error if the rest decides, this one too.
        if (!budget.isOverspent) return { ok: true, value };
      } catch {
        if (!budget.isOverspent) return { ok: false, failure: "error" };
      }
      return { ok: false, failure: "over_budget" };
    },
  };
}

function check(
  environment: Environment,
  text: string,
  variables: readonly string[],
): { type: string; metered: Metered } {
  try {
    const parsed = environment.parse(text);
    // The rewriting comes first, because it refuses what would make the type check slow.
    const metered = withMeters(parsed.ast);
    const { type = "dyn", error } = parsed.check();
    if (error) throw error;
    return { type, metered };
  } catch (error) {
    if (error instanceof ExpressionError) throw error;
    if (!(error instanceof ParseError || error instanceof CelTypeError))
      throw new ExpressionError("is not an expression that can be checked", 0);
    const hint = error.code === "unknown_variable" ? ` (it may use ${variables.join(", ")})` : "";
    throw new ExpressionError(`${error.summary}${hint}`, error.range?.start ?? text.length);
  }
}

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "%": (left, right) => left % right,
};

function environmentFor(variables: readonly string[]): Environment {
  const known = environments.get(variables.join());
  if (known) return known;
  // The depth leaves room for the meters around an expression of the greatest depth allowed.
  const limits = { maxDepth: 8 * NARROWING_LIMITS.expressionDepth };
  const environment = new Environment({ homogeneousAggregateLiterals: false, limits });
  for (const variable of variables) environment.registerVariable(variable, "dyn");
  // Every JSON number is a double to CEL, which by itself would refuse `value.cents + 1`.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (left: number | bigint, right: number | bigint) =>
      apply(Number(left), Number(right));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
    if (operator === "%") environment.registerOperator("double % double: double", mixed);
  }
  addMeters(environment);
  environments.set(variables.join(), environment);
  return environment;
}
