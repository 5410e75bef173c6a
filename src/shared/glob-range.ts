/** A longer range matches any number. */
const MOST_IN_RANGE = 100;

/** `{a..f}` or `{0..f}` as picomatch itself reads it, which stored globs rely on. */
function characterRange(ends: string[]): string {
  try {
    return new RegExp(`[${ends.toSorted().join("-")}]`).source;
  } catch {
    return ends.join("..").replace(/\W/g, "\\$&");
  }
}

/** A range as an expression. picomatch's own would read `{1..10}` as the characters 1 and 0. */
export function expandRange(...parts: unknown[]): string {
  const ends = parts.filter((part) => typeof part === "string");
  if (!/^\d{1,9}(\.\.\d{1,9}){1,2}$/.test(ends.join(".."))) return characterRange(ends);
  const [from = 0, to = 0, by] = ends.map(Number);
  const step = by || 1;
  const length = Math.floor(Math.abs(to - from) / step) + 1;
  if (length > MOST_IN_RANGE) return "[0-9]+";
  const width = Math.max(...ends.slice(0, 2).map((end) => (/^0\d/.test(end) ? end.length : 0)));
  const numbers = Array.from({ length }, (_, index) => from + Math.sign(to - from) * step * index);
  return `(?:${numbers.map((number) => String(number).padStart(width, "0")).join("|")})`;
}
