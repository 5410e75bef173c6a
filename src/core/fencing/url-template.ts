// A template is matched piece by piece: one piece for each segment of the path and each member of
// the query. A value is encoded so that it holds no delimiter, so it cannot leave its piece.

import { type Flaw, fillTemplate, flawInTemplate } from "../rules/template.ts";

/** A piece with something to fill in. `blank` is `{effect.PATH}`, or `*` for the caller's choice. */
interface Slot {
  before: string;
  blank: string;
  after: string;
  inPath: boolean;
}

export interface UrlTemplate {
  url: string;
  allowSlashes?: boolean | undefined;
}

/** The scheme, the gap between its slashes, and the host. */
const ORIGIN_PIECES = 3;

/** The pieces of a URL, each with the delimiter that comes before it. */
function piecesOf(url: string): string[] {
  const queryAt = url.includes("?") ? url.indexOf("?") : url.length;
  const query = url.slice(queryAt);
  return [...url.slice(0, queryAt).split(/(?=\/)/), ...(query ? query.split(/(?=&)/) : [])];
}

function slotOf(piece: string): Slot | undefined {
  const inPath = piece.startsWith("/");
  if (piece === "/*") return { before: "/", blank: "*", after: "", inPath };
  const [, before = "", blank, after = ""] = /^([^{}]*)(\{[^{}]*\})([^{}]*)$/.exec(piece) ?? [];
  return blank === undefined ? undefined : { before, blank, after, inPath };
}

/** A query may hold braces of its own, as in `?filter={open}`. A path cannot. */
export function isUrlTemplate(url: string): boolean {
  // Each decision asks this of every rule's target, and most are plain names.
  if (!/[*{}]/.test(url)) return false;
  return piecesOf(url).some((piece) =>
    piece.startsWith("/")
      ? /^\/\*$|[{}]/.test(piece)
      : /\{(effect|token|idempotencyKey)\b/.test(piece),
  );
}

/** Says what is wrong with a template's blanks. The rest is checked on {@link sampleUrl}. */
export function flawInUrlTemplate(url: string): string | undefined {
  for (const [index, piece] of piecesOf(url).entries()) {
    const slot = slotOf(piece);
    if (!slot && !/[{}]/.test(piece)) continue;
    if (index < ORIGIN_PIECES) return "the scheme, host and port cannot be filled in";
    if (!slot) return "a path segment or a query member takes one {effect.PATH} at most";
    if (slot.blank === "*") continue;
    if (!slot.blank.startsWith("{effect.") || flawInTemplate(slot.blank))
      return `${slot.blank} is not {effect.PATH}. A token or a key goes in request.query`;
    if (/%.?$/.test(slot.before)) return `${slot.blank} would complete a percent-escape`;
    if (!slot.inPath && !slot.before.includes("="))
      return `in a query, ${slot.blank} must come after NAME=`;
  }
  return undefined;
}

/** What a URL gives when every value is "1". */
export function sampleUrl(url: string): string {
  const sampled = piecesOf(url).map((piece) => {
    const slot = slotOf(piece);
    return slot ? `${slot.before}1${slot.after}` : piece;
  });
  return sampled.join("");
}

/** Leaves only what RFC 3986 calls unreserved, so each value has one spelling. */
export function encodeValue(value: string): string {
  const escaped = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(value).replace(/[!'()*]/g, escaped);
}

function decodeValue(text: string): string | undefined {
  try {
    const value = decodeURIComponent(text);
    return value !== "" && encodeValue(value) === text ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Many servers decode a path before they route it, and some decode it twice. */
function flawInValue(value: string, slot: Slot, { allowSlashes }: UrlTemplate): string | undefined {
  if (!slot.inPath) return undefined;
  if (/[\\\p{Cc}]|%(2e|2f|5c|25)/iu.test(value))
    return "holds a backslash, a control character, or an escaped dot, slash or percent sign";
  if (value.includes("/") && !allowSlashes)
    return "holds a slash, and the target lacks allowSlashes";
  const parts = (slot.before.slice(1) + value + slot.after).split("/");
  const climbs = parts.some((part) => /^\.{0,2}(;|$)/.test(part));
  return climbs ? "would make a path segment that is empty, . or .." : undefined;
}

/** The URL for an effect. A `*` stays as it is. */
export function fillUrl(template: UrlTemplate, effect: unknown): string | Flaw {
  let url = "";
  for (const piece of piecesOf(template.url)) {
    const slot = slotOf(piece);
    if (!slot || slot.blank === "*") {
      url += piece;
      continue;
    }
    const value = fillTemplate(slot.blank, { effect });
    if (typeof value !== "string") return value;
    const flaw = flawInValue(value, slot, template);
    if (flaw) return { flaw: `${slot.blank.slice(1, -1)} ${flaw}` };
    url += slot.before + encodeValue(value) + slot.after;
  }
  return url;
}

/**
 * Whether a template can give this URL: for this effect, or for some effect if it is left out.
 *
 * @returns The values that stand where the template has a `*`, or nothing if it cannot.
 */
export function matchUrl(
  template: UrlTemplate,
  url: string,
  effect?: unknown,
): string[] | undefined {
  const wanted = effect === undefined ? template.url : fillUrl(template, effect);
  if (typeof wanted !== "string") return undefined;
  const [pieces, given] = [piecesOf(wanted), piecesOf(url)];
  if (pieces.length !== given.length || !URL.canParse(url) || new URL(url).href !== url)
    return undefined;
  const chosen: string[] = [];
  for (const [index, text] of given.entries()) {
    if (text === pieces[index]) continue;
    const slot = slotOf(pieces[index] ?? "");
    if (!slot || !text.startsWith(slot.before) || !text.endsWith(slot.after)) return undefined;
    const value = decodeValue(text.slice(slot.before.length, text.length - slot.after.length));
    if (value === undefined || flawInValue(value, slot, template)) return undefined;
    if (slot.blank === "*") chosen.push(value);
  }
  return chosen;
}
