import { Budget } from "#core/budget.ts";
import type { Json } from "#core/json.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import type { Failure } from "#core/schemas/narrowing.ts";

/** Pins are judged in the order of their generations, so few values are in use at once. */
const PARSED_VALUES = 8;
/** Parsing JSON and preparing it for CEL takes about a step for this many characters. */
const CHARS_PER_STEP = 4;

/** What the judgements of one transaction share: a budget, parsed values, and verdicts. */
export class Judging {
  readonly budget = new Budget(NARROWING_LIMITS.stepsPerRequest);
  readonly #values = new Map<string, Json>();
  readonly #verdicts = new Map<string, Failure | undefined>();

  /** The value with this name, parsed from what `read` gives. It throws if the budget is spent. */
  value(name: string, read: () => string | undefined): Json | undefined {
    if (this.#values.has(name)) return this.#values.get(name);
    this.budget.spend(1);
    const text = read();
    if (text === undefined) return undefined;
    this.budget.spend(text.length / CHARS_PER_STEP);
    const value: Json = JSON.parse(text);
    if (this.#values.size >= PARSED_VALUES) this.#values.clear();
    this.#values.set(name, value);
    return value;
  }

  /** Runs `judge` only the first time that this question is asked. */
  once(question: string, judge: () => Failure | undefined): Failure | undefined {
    if (!this.#verdicts.has(question)) this.#verdicts.set(question, judge());
    return this.#verdicts.get(question);
  }
}
