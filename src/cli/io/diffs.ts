import { describeDiff } from "#core/narrowing/diff.ts";
import type { Change } from "#core/schemas/artifact.ts";
import { factLabel } from "./arguments.ts";

/** A sentence names this many changes, and as many differences of each. */
const IN_A_SENTENCE = 3;

/** Rows with every difference, if there are more than the sentence about these changes has named. */
export function diffRows(changes: Change[] = []): [label: string, text: string][] {
  const isLong = (list: unknown[] = []) => list.length > IN_A_SENTENCE;
  if (!isLong(changes) && !changes.some(({ diff }) => isLong(diff))) return [];
  return changes.flatMap(({ source, key = "", diff = [], diffTruncated }) =>
    [...diff.map((one) => describeDiff([one])), ...(diffTruncated ? ["and more"] : [])].map(
      (text): [string, string] => ["diff", `${factLabel({ source, key })} ${text}`],
    ),
  );
}
