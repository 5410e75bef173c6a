import { LIMITS } from "./limits.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** JSON that is malformed, or that two parsers could read differently. */
export class JsonError extends Error {
  override name = "JsonError";
  constructor(
    message: string,
    /** Where the trouble is, such as `value.items.2`. Empty for the whole text. */
    readonly field = "",
  ) {
    super(field ? `${field}: ${message}` : message);
  }
}

const LONE_SURROGATE = /\p{Surrogate}/u;
const NUMBER = /-?\d+(\.\d+)?([eE][+-]?\d+)?/y;
/** A request wraps a value in a few levels of its own, as in `artifacts[0].effects[0].effect`. */
const ENVELOPE_LEVELS = 6;

interface Level {
  /** The keys seen so far, or null inside an array. */
  keys: Set<string> | null;
  at: string | number;
  wantsKey: boolean;
}

/**
 * Parses JSON and refuses what other parsers could read differently: duplicate keys, lone
 * surrogates, whole numbers written out beyond 2^53, and numbers too large for a double.
 *
 * @example parseJson('{"a":1,"a":2}') // throws JsonError
 */
export function parseJson(text: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The engine's message quotes the text, which may hold an effect or a token.
    const position = /position (\d+)/.exec(String(error))?.[1];
    throw new JsonError(`not valid JSON${position ? ` at character ${position}` : ""}`);
  }
  refuseAmbiguity(text);
  return value;
}

/** Walks text that is known to be well formed. */
function refuseAmbiguity(text: string): void {
  const levels: Level[] = [];
  const refuse = (message: string, depth = levels.length): never => {
    const path = levels.slice(0, depth).map(({ at }) =>
      String(at)
        .slice(0, 64)
        .replace(/\p{Surrogate}/gu, "?"),
    );
    throw new JsonError(message, path.join("."));
  };
  let level: Level | undefined;
  for (let index = 0; index < text.length; index++) {
    const char = text.charAt(index);
    if (char === '"') {
      const end = endOfString(text, index);
      const raw = text.slice(index + 1, end);
      const string: string = raw.includes("\\") ? JSON.parse(`"${raw}"`) : raw;
      index = end;
      if (level?.keys && level.wantsKey) {
        level.at = string;
        level.wantsKey = false;
        if (level.keys.has(string)) refuse("this key appears twice in one object");
        level.keys.add(string);
      }
      if (LONE_SURROGATE.test(string)) refuse("text holds half of a surrogate pair");
    } else if (char === "{" || char === "[") {
      level = { keys: char === "{" ? new Set() : null, at: 0, wantsKey: true };
      if (levels.push(level) > LIMITS.nestingLevels + ENVELOPE_LEVELS) {
        refuse(`nested deeper than the limit of ${LIMITS.nestingLevels} levels`, 1);
      }
    } else if (char === "}" || char === "]") {
      levels.pop();
      level = levels.at(-1);
    } else if (char === "," && level) {
      if (level.keys) level.wantsKey = true;
      else level.at = Number(level.at) + 1;
    } else if (char === "-" || (char >= "0" && char <= "9")) {
      NUMBER.lastIndex = index;
      const [literal = char, fraction, exponent] = NUMBER.exec(text) ?? [];
      index += literal.length - 1;
      if (!Number.isFinite(Number(literal))) refuse("this number is too large for a double");
      const whole = !exponent && (!fraction || /^\.0+$/.test(fraction));
      if (whole && literal.length > 15 && beyondExactRange(literal)) {
        refuse("whole numbers beyond 2^53 lose digits: send this one as a string");
      }
    }
  }
}

function beyondExactRange(literal: string): boolean {
  return BigInt(literal.replace(/^-|\..*$/g, "")) > 2n ** 53n;
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charAt(end - 1 - backslashes) === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
}

/**
 * Refuses a value that `JSON.stringify` would change without a word, such as NaN, a Map or a
 * function. Properties that are `undefined` count as absent, and `toJSON` is honoured.
 */
export function assertJson(value: unknown, maxLevels: number = LIMITS.nestingLevels): void {
  const path: (string | number)[] = [];
  const refuse = (message: string, depth = path.length): never => {
    throw new JsonError(message, path.slice(0, depth).join("."));
  };
  const visit = (given: unknown): void => {
    const item = hasToJson(given) ? given.toJSON() : given;
    if (typeof item === "string") {
      if (LONE_SURROGATE.test(item)) refuse("text holds half of a surrogate pair");
    } else if (typeof item === "number") {
      if (!Number.isFinite(item)) refuse(`${item} is not a JSON number`);
    } else if (typeof item === "bigint") {
      refuse("bigint is not JSON: send it as a string");
    } else if (typeof item !== "object") {
      if (typeof item !== "boolean") refuse(`${typeof item} is not JSON`);
    } else if (item !== null) {
      if (path.length >= maxLevels)
        refuse(`nested deeper than the limit of ${LIMITS.nestingLevels} levels`, 1);
      const type = Object.prototype.toString.call(item).slice(8, -1);
      if (type !== "Object" && type !== "Array") refuse(`${type} is not JSON`);
      for (const [key, child] of Array.isArray(item) ? item.entries() : Object.entries(item)) {
        if (child === undefined && typeof key === "string") continue;
        path.push(key);
        visit(key);
        visit(child);
        path.pop();
      }
    }
  };
  visit(value);
}

/** Writes a request body, refusing what would not arrive as it is. */
export function stringifyJson(value: unknown): string {
  assertJson(value, LIMITS.nestingLevels + ENVELOPE_LEVELS);
  return JSON.stringify(value);
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return (
    typeof value === "object" &&
    value !== null &&
    "toJSON" in value &&
    typeof value.toJSON === "function"
  );
}
