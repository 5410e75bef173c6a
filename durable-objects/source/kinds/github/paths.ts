import { SOURCE_LIMITS } from "#core/limits.ts";
import { globMatcher } from "#shared/glob.ts";
import { type Diff, isAbsent } from "./push.ts";

export const HEAD_KEY = "head";
export const PATHS_PREFIX = "paths:";

export type Matcher = (path: string) => boolean;

/** Says why a key is no fact of a `github` source, if it is not. */
export function keyProblem(key: string): string | undefined {
  if (key === HEAD_KEY) return undefined;
  if (!key.startsWith(PATHS_PREFIX)) return "a github source has the keys head and paths:<glob>";
  const glob = key.slice(PATHS_PREFIX.length);
  if (!glob || glob !== glob.trim()) return "the glob is empty, or has spaces around it";
  if (/\\[\w*]|(^|\/)\.\.(\/|$)/.test(glob)) {
    return "write the glob from the repository's root, with / between folders and no ..";
  }
  if ((glob.match(/\*+/g)?.length ?? 0) > SOURCE_LIMITS.wildcardsPerGlob || /[+*]\(/.test(glob)) {
    return `a glob may have ${SOURCE_LIMITS.wildcardsPerGlob} wildcards, and no +(…) or *(…)`;
  }
  return glob.includes("(?<") ? "a glob is no regular expression: leave out (?<…)" : undefined;
}

/**
 * Tells whether a changed path concerns a `paths:` key. It errs towards yes: a folder's name
 * covers what is in it, brackets also stand for themselves, and a submodule covers globs inside it.
 *
 * @example matcherFor("paths:src/auth/**")("src/auth/.env") // true
 */
export function matcherFor(key: string): Matcher {
  const written = key.slice(PATHS_PREFIX.length).normalize();
  const glob = written.replace(/^(\.?\/)+|\/+$|^\.$/g, "") || "**";
  const matches = globMatcher(glob, { generous: true });
  return (changed) => {
    const path = changed.normalize();
    return matches(path) || glob.startsWith(`${path}/`);
  };
}

/** Whether a diff is known to change something that the matcher covers. */
export function touches(diff: Diff, matches: Matcher): boolean {
  return isAbsent(diff.after) || diff.paths.some(matches);
}

/** Whether the diffs prove that the covered paths are alike at two commits. */
export function provenAlike(one: string, other: string, diffs: Diff[], matches: Matcher): boolean {
  const reached = new Set([one]);
  for (const commit of reached) {
    if (commit === other) return true;
    for (const diff of diffs) {
      const next = diff.before === commit ? diff.after : diff.after === commit && diff.before;
      if (!next || reached.has(next) || isAbsent(next) || isAbsent(commit)) continue;
      if (diff.complete && !touches(diff, matches)) reached.add(next);
    }
  }
  return false;
}

/**
 * Carries a `paths:` fact from `anchor`, the last commit where its generation is known to hold, to
 * the head. `diffs` are all that are kept, and `news` those among them that have just arrived.
 * `first` is the source's first push if the fact is older than that. It may have created the ref.
 */
export function carry(
  { anchor, matches, first }: { anchor: string; matches: Matcher; first: Diff | undefined },
  head: string,
  diffs: Diff[],
  news: Diff[],
): "alike" | "changed" | "unknown" {
  if (provenAlike(anchor, head, diffs, matches)) return "alike";
  if (news.some((diff) => touches(diff, matches))) return "changed";
  if (!isAbsent(anchor)) return "unknown";
  return first?.complete ? "alike" : "changed";
}
