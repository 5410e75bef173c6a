import { parseDocument } from "yaml";
import type { Json } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { exactNumber } from "./document.ts";
import { URL_LIMITS } from "./limits.ts";
import { Unreadable } from "./spec.ts";

/** Reads a YAML mapping or list as JSON, with aliases and merge keys expanded. */
export function parseYaml(text: string): Json {
  if (text.length > URL_LIMITS.markupChars) {
    throw new Unreadable(`the YAML is longer than ${URL_LIMITS.markupChars} characters`);
  }
  const document = parseDocument(text, { intAsBigInt: true, merge: true, logLevel: "error" });
  const [error] = document.errors;
  if (error) {
    const line = error.linePos?.[0].line ?? 1;
    throw new Unreadable(`the body is neither JSON nor YAML: ${error.code} at line ${line}`);
  }
  let values = 0;
  const convert = (value: unknown, depth: number): Json => {
    if (++values > URL_LIMITS.values || depth > LIMITS.nestingLevels) {
      throw new Unreadable("the YAML is too large or too deep once its aliases are expanded");
    }
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : exactNumber(`${value}`);
    if (typeof value === "bigint") {
      return Number.isSafeInteger(Number(value)) ? Number(value) : exactNumber(`${value}`);
    }
    if (value instanceof Date) return value.toISOString();
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
      return Array.from<unknown, Json>(value, (item) => convert(item, depth + 1));
    }
    const entries = Object.entries(value ?? {});
    return Object.fromEntries(entries.map(([key, item]) => [key, convert(item, depth + 1)]));
  };
  const value = convert(document.toJS({ maxAliasCount: URL_LIMITS.values }), 0);
  // Any prose, such as an error page, is a valid YAML string.
  if (typeof value !== "object" || value === null) {
    throw new Unreadable("the body is neither JSON nor a YAML mapping or list");
  }
  return value;
}
