const WINDOW = 100;
const BASE = 37n;
const END_OF_FILE = "\uffff";

/**
 * GitHub's fingerprint of each line of a file. It is a 64-bit polynomial hash of the 100 characters
 * from the line's start, without spaces and tabs, and then a count of the lines so far with that
 * hash. GitHub's upload action works it out too, and warns of any other value.
 */
export function lineHashes(text: string): string[] {
  const dense = text.replace(/\r\n?/g, "\n").replace(/[ \t]/g, "") + END_OF_FILE;
  const seen = new Map<string, number>();
  let start = 0;
  return dense.split("\n").map((line) => {
    let hash = 0n;
    for (let at = start; at < start + WINDOW; at++) {
      hash = BigInt.asUintN(64, hash * BASE + BigInt(dense.charCodeAt(at) || 0));
    }
    start += line.length + 1;
    const hex = hash.toString(16);
    const count = (seen.get(hex) ?? 0) + 1;
    seen.set(hex, count);
    return `${hex}:${count}`;
  });
}
