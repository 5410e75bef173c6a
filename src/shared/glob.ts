import picomatch from "picomatch";
import { withoutBacktracking } from "./bounded-match.ts";
import { expandRange } from "./glob-range.ts";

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

/** Within braces, the dots of a router's `[...slug]` would make a range. */
const withLiteralDots = (reading: string) => reading.replaceAll("\\[...", "\\[[.][.][.]");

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
    const expression = picomatch.makeRe(withSafeEnd(withLiteralDots(reading)), options);
    return harmless ? (path: string) => expression.test(path) : withoutBacktracking(expression);
  });
  return (path) => path === glob || tests.some((test) => test(path));
}
