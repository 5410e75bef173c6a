import { isScalar, Lexer, parseDocument, visit } from "yaml";
import type { Json } from "#core/json.ts";
import { LIMITS, URL_LIMITS } from "#core/limits.ts";
import { Unreadable } from "#core/unreadable.ts";
import { exactNumber } from "./exact-number.ts";

/** Reads a YAML mapping or list as JSON, with aliases and merge keys expanded. */
export function parseYaml(text: string): Json {
  if (text.length > URL_LIMITS.markupChars) {
    throw new Unreadable(`the YAML is longer than ${URL_LIMITS.markupChars} characters`);
  }
  let values = 0;
  const convert = (value: unknown, depth: number): Json => {
    if (++values > URL_LIMITS.values || depth > LIMITS.nestingLevels) {
      throw new Unreadable("the YAML is too large or too deep once its aliases are expanded");
    }
    if (typeof value === "string" && /\p{Surrogate}/u.test(value)) {
      throw new Unreadable("the YAML holds half of a surrogate pair");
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
    for (const [key] of entries) convert(key, depth);
    return Object.fromEntries(entries.map(([key, item]) => [key, convert(item, depth + 1)]));
  };
  const value = convert(load(text), 0);
  // Any prose, such as an error page, is a valid YAML string.
  if (typeof value !== "object" || value === null) {
    throw new Unreadable("the body is neither JSON nor a YAML mapping or list");
  }
  return value;
}

function load(text: string): unknown {
  refuseCostly(text);
  try {
    // The library's own check of keys, and its wording of errors, take quadratic time.
    const options = { uniqueKeys: false, prettyErrors: false, intAsBigInt: true, merge: true };
    const document = parseDocument(text, { ...options, logLevel: "error" });
    const refuse = (code: string, offset = 0): never => {
      const line = text.slice(0, offset).split("\n").length;
      throw new Unreadable(`the body is neither JSON nor YAML: ${code} at line ${line}`);
    };
    for (const { code, pos } of document.errors) refuse(code, pos[0]);
    visit(document, {
      Map(_, { items }) {
        const seen = new Set<unknown>();
        for (const key of items.map((item) => item.key).filter(isScalar)) {
          if (seen.has(key.value)) refuse("DUPLICATE_KEY", key.range?.[0]);
          seen.add(key.value);
        }
      },
    });
    return document.toJS({ maxAliasCount: URL_LIMITS.values });
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    throw new Unreadable("the YAML is too deep, or has aliases that cannot be expanded");
  }
}

function refuseCostly(text: string): void {
  let [aliases, levels] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    if (/^[*&]/.test(token)) aliases++;
    else if (token === "[" || token === "{") levels++;
    else if (token === "]" || token === "}") levels--;
    if (aliases > URL_LIMITS.yamlAliases || levels > URL_LIMITS.yamlLevels) {
      throw new Unreadable("the YAML is too deep, or has too many anchors and aliases");
    }
  }
}
