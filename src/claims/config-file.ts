import { parse as parseToml, TomlError } from "smol-toml";
import { isCollection, isScalar, parseAllDocuments, visit } from "yaml";
import type { Json } from "#core/json.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { exactNumber } from "#shared/url-check/exact-number.ts";
import { messageOf } from "./errors.ts";
import { parseJsonc } from "./jsonc.ts";
import { decodeLines, hasConflictMarkers } from "./text.ts";

function readToml(text: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The library's message quotes the file, which may hold a secret.
    throw error instanceof TomlError
      ? new Error(`it is not valid TOML at line ${error.line}`)
      : error;
  }
}

/** A file of several documents is a list of them. */
function readYaml(text: string): unknown {
  const options = {
    intAsBigInt: true,
    merge: true,
    prettyErrors: false,
    logLevel: "error",
  } as const;
  const values = [...parseAllDocuments(text, options)].map((document) => {
    const [error] = document.errors;
    if (error) {
      const line = text.slice(0, error.pos[0]).split("\n").length;
      throw new Error(`it is not valid YAML at line ${line} (${error.code})`);
    }
    visit(document, (place, node) => {
      // `python: 3.10` is a version, and must differ from 3.1.
      if (
        isScalar(node) &&
        typeof node.value === "number" &&
        /^\d+\.\d+0$/.test(node.source ?? "")
      ) {
        node.value = node.source;
      }
      if (place === "key" || !(isScalar(node) || isCollection(node))) return undefined;
      // A tool's own tag, such as `!Ref`, is part of the value.
      const { tag, anchor } = node;
      if (!tag?.startsWith("!")) return undefined;
      Object.assign(node, { tag: undefined, anchor: undefined });
      return Object.assign(document.createNode({ [tag]: node }), { anchor });
    });
    return document.toJS({ maxAliasCount: CLAIM_LIMITS.yamlAliases });
  });
  const documents = values.filter((value) => value !== null);
  return documents.length > 1 ? documents : documents[0];
}

function readerOf(path: string, text: string): (text: string) => unknown {
  if (/\.toml$|(^|\/)Pipfile$/i.test(path)) return readToml;
  if (/\.ya?ml$/i.test(path)) return readYaml;
  if (/\.jsonc?$/i.test(path)) return parseJsonc;
  // Files such as .prettierrc and .babelrc have no extension, and may hold either.
  if (/^\s*(\{|\/[/*])/.test(text) && !/\.([cm]?[jt]s|json5)$/.test(path)) return parseJsonc;
  if (/(^|\/)\.\w+rc$/.test(path)) return readYaml;
  throw new Error("its name does not end in .json, .jsonc, .yaml, .yml or .toml: use text_present");
}

function asJson(_: string, value: unknown): unknown {
  if (value instanceof Set || value instanceof Map) return [...value];
  if (typeof value === "number" && !Number.isFinite(value)) return exactNumber(`${value}`);
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : exactNumber(`${value}`);
}

/** A JSON, YAML or TOML file as one JSON value. Throws if it cannot be read as settings. */
export function parseConfig(path: string, bytes: Buffer): Json {
  const text = decodeLines(bytes);
  if (hasConflictMarkers(text)) throw new Error(`${path} holds merge-conflict markers`);
  try {
    if (text.trim() === "") throw new Error("it is empty");
    const value = readerOf(path, text)(text);
    if (typeof value !== "object" || value === null) throw new Error("it holds no settings");
    return JSON.parse(JSON.stringify(value, asJson));
  } catch (error) {
    throw new Error(`${path} cannot be read: ${messageOf(error).split("\n")[0]}`);
  }
}
