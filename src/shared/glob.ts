import picomatch from "picomatch";
import { withoutBacktracking } from "./bounded-match.ts";

/** `@(a|b)`, `?(a)`, `!(a)`, `(a|b)`, and a backslash before a character of glob syntax. */
const EXTENDED = /[@?!]\(|\([^()]*\||\\[()[\]{}?]/;
/** Finds the first character of a glob that may stand for something other than itself. */
export const GLOB_SYNTAX = new RegExp(`[*?[{]|${EXTENDED.source}`);
/** Up to these, backtracking is harmless, and the engine is much faster. */
const NATIVE = { stars: 3, braces: 1 };

const withLiteralBrackets = (reading: string) => reading.replace(/(?<!\\)[[\]]/g, "\\$&");

/** picomatch never returns once it steps over a glob's end: after four backslashes, or `[:digit:`. */
const withSafeEnd = (reading: string) =>
  reading
    .replace(/\\{4,}$/, (run) => "[\\\\]".repeat(Math.ceil(run.length / 2)))
    .replace(/(\[\W?[a-z]+):$/, "$1\\:");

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
function expandRange(...parts: unknown[]): string {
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

/** Without `posix`, `[!a]` would match `!` and `a`. */
const DIALECT = { dot: true, posix: true, windows: false, flags: "s", expandRange };

/** Routers put `(group)` in folder names, so parentheses without `|` or a sign are literal. */
const extendedReading = (glob: string) => glob.replace(/(?<![@?!\\])\(([^()|\\]*)\)/g, "\\($1\\)");

/** They also put `[id]` there, so a glob has several readings. */
function readingsOf(glob: string): string[] {
  const literal = glob.replace(/[()|+@"\\]|(?<!\[)!/g, "\\$&");
  const readings = [literal, literal.replace(/[[\]]/g, "\\$&")];
  if (!EXTENDED.test(glob)) return readings;
  return [...readings, extendedReading(glob), withLiteralBrackets(extendedReading(glob))];
}

/** For a watcher, any escape works, and a folder that matches covers what is in it. */
function generousReadingsOf(written: string): string[] {
  const glob = written.replace(/\/(\.?\/)+/g, "/");
  if (picomatch.scan(glob).negated) return [glob];
  const escaped = [extendedReading(glob), glob.replace(/(?<!\\)[()[\]]/g, "\\$&")];
  const readings = [...readingsOf(glob), ...(/[\\"]|^[^(]*\|/.test(glob) ? escaped : [])];
  return readings.flatMap((reading) => [reading, `${reading}/**`]);
}

/**
 * Compiles a glob to a test that no glob can make slow. A path matches if any reading of the glob
 * matches it, and dotfiles match. `generous` is for a watcher, which must rather report a change
 * than miss one. Only there does a leading `!` mean every path but these.
 *
 * @example globMatcher("app/(auth)/*.[jt]s")("app/(auth)/page.ts") // true
 */
export function globMatcher(glob: string, { generous = false } = {}): (path: string) => boolean {
  const count = (pattern: RegExp) => glob.match(pattern)?.length ?? 0;
  const harmless =
    count(/\*+/g) <= NATIVE.stars && count(/\{/g) <= NATIVE.braces && !/[(|+]|\.\./.test(glob);
  const options = { ...DIALECT, nonegate: !generous };
  const readings = new Set(generous ? generousReadingsOf(glob) : readingsOf(glob));
  const tests = [...readings].map((reading) => {
    const expression = picomatch.makeRe(withSafeEnd(reading), options);
    return harmless ? (path: string) => expression.test(path) : withoutBacktracking(expression);
  });
  return (path) => path === glob || tests.some((test) => test(path));
}
