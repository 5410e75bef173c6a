// The functions that rewrite.ts puts into an expression. Each takes steps from the budget before the
// work that it stands for is done, and passes its operand on unchanged.

import type { Environment } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { Budget, stepsToRead } from "../budget.ts";
import type { Json } from "../json.ts";

/** CEL goes on after some errors, and making one takes about this long. */
const ERROR_STEPS = 300;
const TIME_ZONE_STEPS = 5000;

const lengthOf = (operand: unknown) =>
  typeof operand === "string" || Array.isArray(operand) ? operand.length : 0;
/** At worst, each place in the text is compared with all of the part. */
const search = (text: unknown, part: unknown) => (lengthOf(text) * lengthOf(part)) / 64;

/** What a function costs beyond reading its operands, from the first two of them. */
export const COSTLY = new Map<string, (first: unknown, second: unknown) => number>([
  ["contains", search],
  ["indexOf", search],
  ["lastIndexOf", search],
  ["split", (text, separator) => lengthOf(text) + search(text, separator)],
  ["join", (list, separator) => (lengthOf(list) * lengthOf(separator)) / 16],
  // The library reads a duration with a pattern that backtracks.
  ["duration", (text) => 20 + lengthOf(text) ** 3 / 16],
  ["timestamp", () => 20],
  ...["Date", "DayOfMonth", "DayOfWeek", "DayOfYear", "FullYear", "Hours", "Minutes", "Month"]
    .concat("Seconds", "Milliseconds")
    .map((part): [string, (time: unknown, zone: unknown) => number] => [
      `get${part}`,
      (_, zone) => (zone === null ? 0 : TIME_ZONE_STEPS),
    ]),
]);

/** The functions whose time and result grow no faster than their operands. */
export const LINEAR = new Set(
  "bool double dyn int uint string type size startsWith endsWith lowerAscii upperAscii trim substring".split(
    " ",
  ),
);

const IDLE = { budget: new Budget(0), patterns: [] };
/** Evaluation is synchronous, so there is only ever one. */
let running: { budget: Budget; patterns: RE2JS[] } = IDLE;

export function underBudget<T>(budget: Budget, patterns: RE2JS[], evaluate: () => T): T {
  running = { budget, patterns };
  try {
    return evaluate();
  } finally {
    running = IDLE;
  }
}

export function addMeters(environment: Environment): void {
  const add = (signature: string, handler: Parameters<Environment["registerOperator"]>[1]) =>
    environment.registerFunction(signature, handler);
  const pay = <T>(steps: number, operand: T): T => {
    running.budget.spend(steps);
    return operand;
  };
  add("__read(dyn): dyn", (operand) => pay(weightOf(operand), operand));
  add("__look(dyn): dyn", (operand) =>
    pay(operand instanceof Map || Array.isArray(operand) ? 1 : weightOf(operand), operand),
  );
  add("__search(dyn): dyn", (within) => pay(within instanceof Map ? 1 : weightOf(within), within));
  add("__each(dyn, int): dyn", (items, steps) => pay(countOf(items) * Number(steps), items));
  add("__try(): bool", () => pay(ERROR_STEPS, true));
  add("__tried(dyn): dyn", (result) => {
    running.budget.refund(ERROR_STEPS);
    return result;
  });
  add("__matches(string, int): bool", (text: string, index) => {
    const pattern = running.patterns[Number(index)];
    if (!pattern) throw new Error("The expression has no such pattern.");
    // RE2 never backtracks: at worst it takes each character through each of its instructions.
    return pay((text.length + 1) * pattern.programSize(), pattern).test(text);
  });
  for (const [name, cost] of COSTLY)
    add(`__${name}(dyn, dyn): dyn`, (first, second) => pay(cost(first, second), first));
}

function countOf(items: unknown): number {
  if (items instanceof Map) return items.size;
  if (Array.isArray(items)) return items.length;
  return typeof items === "object" && items !== null ? Object.keys(items).length : 0;
}

const weights = new WeakMap<object, number>();

/** The steps that it takes to read all of a value. A part that it holds twice counts twice. */
function weightOf(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return stepsToRead(value);
  if (typeof value !== "object" || value === null) return 1;
  let weight = weights.get(value);
  if (weight !== undefined) return weight;
  weight = 4;
  if (Array.isArray(value)) for (const item of value) weight += weightOf(item);
  else {
    for (const [key, item] of value instanceof Map ? value : Object.entries(value))
      weight += weightOf(key) + weightOf(item);
  }
  weights.set(value, weight);
  return weight;
}

const converted = new WeakMap<object, unknown>();

/**
 * JSON as CEL should see it. Objects become maps, because the library mistakes an object with the key
 * `constructor` for a class. Keys are sorted, so that values with one digest give one result.
 */
export function toCel(json: Json): unknown {
  if (typeof json !== "object" || json === null) return json;
  const value = converted.get(json) ?? convert(json);
  converted.set(json, value);
  return value;
}

function convert(json: Json): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map(convert);
  const entries = Object.entries(json).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(entries.map(([key, item]) => [key, convert(item)]));
}
