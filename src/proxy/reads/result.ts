// Turns the answer to a read into the one JSON value that is remembered and compared.
import type { Json } from "#core/json.ts";
import { sameJson } from "#core/narrowing/diff.ts";
import { omit } from "#core/narrowing/parts.ts";
import { child, isObject } from "#core/pointer.ts";
import type { ReadSettings } from "../config/schema.ts";
import { type JsonObject, objectAt, type Packet, parseExactly } from "../links/packet.ts";

const FAILED = "isError";

/** Whether a value stands for an error. Narrowing is written for results, and means nothing on one. */
export const isFailure = (value: Json): boolean => child(value, FAILED) === true;

/** False if the server wants more input first, or has only begun a task. */
export function isFinal({ result }: Pick<Packet, "result">): boolean {
  return !result || ((result.resultType ?? "complete") === "complete" && !isObject(result.task));
}

/** What the model was shown, less the parts that the configuration leaves out. */
export function valueOfAnswer(
  { result, error }: Pick<Packet, "result" | "error">,
  { except = [], exceptLines = [] }: ReadSettings,
): Json {
  if (!result) return { [FAILED]: true, error: error?.message ?? null };
  const value = shownIn(result);
  if (result.isError === true) return { [FAILED]: true, error: value };
  if (typeof value !== "string" || exceptLines.length === 0) return omit(value, except);
  // An emptied line keeps its place, so that the others keep their numbers.
  const isExcused = (line: string) =>
    exceptLines.some((start) => line.trimStart().startsWith(start));
  return value
    .split("\n")
    .map((line) => (isExcused(line) ? "" : line))
    .join("\n");
}

function shownIn({ _meta, resultType: _, isError: _failed, ...result }: JsonObject): Json {
  const { content, contents, structuredContent } = result;
  const parts = [content ?? [], contents ?? []].flat().map(partOf);
  // A server that keeps to no usual form is compared by all that it says.
  if (parts.length === 0 && structuredContent === undefined && !(content ?? contents))
    return result;
  const [only] = parts;
  const shown = parts.length === 1 && only !== undefined ? only : parts;
  if (structuredContent === undefined) return shown;
  if (parts.length === 0) return structuredContent;
  // Most servers say the same thing twice, some with a wrapper such as `{ "result": … }`.
  const [wrapped, ...more] = isObject(structuredContent) ? Object.values(structuredContent) : [];
  const inner = typeof wrapped === "string" ? parsed(wrapped) : wrapped;
  const repeats =
    sameJson(structuredContent, shown) || (more.length === 0 && sameJson(inner, shown));
  return repeats ? shown : { content: shown, structuredContent };
}

function partOf(block: Json): Json {
  if (!isObject(block)) return block;
  const {
    _meta,
    annotations: _,
    ...part
  } = block.type === "resource" ? objectAt(block, "resource") : block;
  return typeof part.text === "string" ? parsed(part.text) : part;
}

/** Many tools give JSON as text. */
function parsed(text: string): Json {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}
