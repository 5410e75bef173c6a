// What changed in a read, in a form that a model or a person can take in.
import type { Json } from "#core/json.ts";
import { describeDiff, diffOf } from "#core/narrowing/diff.ts";
import { child, parsePointer } from "#core/pointer.ts";

const LEAD_CHARS = 40;
const EXCERPT_CHARS = 240;

export interface Part {
  /** A pointer into the result. Empty for the whole of it. */
  path: string;
  /** Such as `/balance 900 → 12`. It quotes values, so it goes to the host alone. */
  text: string;
  /** If the result is text: how the first changed line starts. */
  lineStart?: string | undefined;
}

/** @param within Where the two values stand in their result. */
export function partsChanged(from: Json | undefined, to: Json | undefined, within = ""): Part[] {
  const { diff, diffTruncated } = diffOf(from, to);
  return diff.map((entry, index) => {
    const path = within + entry.path;
    const [left, right] = [from, to].map((side) =>
      (parsePointer(entry.path) ?? []).reduce(child, side),
    );
    const more = diffTruncated && index === diff.length - 1 ? ", and more" : "";
    if (typeof left !== "string" || typeof right !== "string" || !isProse(left + right))
      return { path, text: describeDiff([{ ...entry, path }]) + more };
    const { text, lineStart } = textChange(left, right);
    const where = JSON.stringify(path).slice(1, -1);
    return { path, text: `${where} ${text}${more}`.trimStart(), lineStart };
  });
}

const isProse = (text: string) => text.length > 2 * LEAD_CHARS || text.includes("\n");

/** The stretch of a long text that differs. Its first characters would often show no change at all. */
function textChange(from: string, to: string): Omit<Part, "path"> {
  const shorter = Math.min(from.length, to.length);
  let same = 0;
  while (same < shorter && from[same] === to[same]) same++;
  let tail = 0;
  while (tail < shorter - same && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  const lines = from.slice(0, same).split("\n");
  const lead = lines.at(-1) ?? "";
  const start = same - Math.min(lead.length, LEAD_CHARS);
  const excerpt = (text: string) => {
    const lineEnd = `${text}\n`.indexOf("\n", text.length - tail);
    const end = Math.min(lineEnd, text.length - tail + LEAD_CHARS, start + EXCERPT_CHARS);
    const cut = (isCut: boolean) => (isCut ? "…" : "");
    return JSON.stringify(
      cut(lead.length > LEAD_CHARS) + text.slice(start, end) + cut(end < lineEnd),
    );
  };
  return {
    text: `line ${lines.length}: ${excerpt(from)} → ${excerpt(to)}`,
    lineStart: /^\s*(\D{1,40}?[:=]|\D{1,40}(?= ))/.exec(lead)?.[1],
  };
}
