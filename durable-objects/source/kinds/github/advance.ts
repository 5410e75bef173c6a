import { SOURCE_LIMITS } from "#core/limits.ts";
import { maxAgeOf } from "#core/source/config.ts";
import { remembered } from "#platform/object/remembered.ts";
import { applyFinding, type Finding, UNREAD } from "../../checked.ts";
import type { SourceContext } from "../../context.ts";
import { allFacts, type Fact, findFact, putFact } from "../../facts.ts";
import { keptDiffs } from "./diffs.ts";
import { BEFORE_FIRST_PUSH, gapFinding, headFinding, readAt } from "./findings.ts";
import { type Branch, headOf } from "./order.ts";
import { carry, HEAD_KEY, type Matcher, matcherFor } from "./paths.ts";
import type { Diff } from "./push.ts";

const matchers = remembered(() => new Map<string, Matcher>());

export function matcher(context: SourceContext, key: string): Matcher {
  const known = matchers(context);
  if (known.size > SOURCE_LIMITS.globs) known.clear();
  const matches = known.get(key) ?? matcherFor(key);
  known.set(key, matches);
  return matches;
}

export function branchOf(context: SourceContext): Branch {
  return context.state.watch.branch ?? { runs: [], doubt: null };
}

/** Stores a finding. Every fact lasts as long as the last confirmation of the head does. */
export function putFinding(
  context: SourceContext,
  key: string,
  finding: Finding,
  anchor: string | null = null,
): Fact {
  const { now, config, state } = context;
  const times = {
    now,
    since: state.watch.confirmedAt ?? now,
    maxAgeMs: maxAgeOf(config, state.secrets),
  };
  return putFact(context, key, applyFinding(findFact(context, key), finding, times), { anchor });
}

/** Stores the branch, and carries every fact to its head or says why it cannot be carried. */
export function advance(context: SourceContext, branch: Branch, news: Diff[]): void {
  const from = headOf(branchOf(context));
  const head = headOf(branch);
  context.watch({ branch });
  const atHead = headFinding(branch);
  const diffs = [...news, ...keptDiffs(context)];
  putFinding(context, HEAD_KEY, atHead);

  for (const fact of allFacts(context)) {
    const { key, version, digest } = fact;
    if (key === HEAD_KEY) continue;
    const known = fact.anchor ?? from ?? BEFORE_FIRST_PUSH;
    if (head === undefined || atHead.is === "gone") {
      putFinding(context, key, atHead, head === undefined ? known : null);
      continue;
    }
    // The first push is no gap. A first poll, though, cannot say what an earlier reader saw.
    const first = from === undefined && fact.anchor === null ? news[0] : undefined;
    const anchor = first?.before ?? known;
    const unplaced = anchor === BEFORE_FIRST_PUSH || digest === UNREAD.digest;
    const verdict = unplaced
      ? "changed"
      : carry({ anchor, matches: matcher(context, key), first }, head, diffs, news);
    if (verdict === "changed") putFinding(context, key, readAt(head, true));
    if (atHead.is === "unknown") {
      putFinding(context, key, atHead, verdict === "changed" ? head : anchor);
    } else if (verdict === "alike") {
      putFinding(context, key, { is: "read", version, digest });
    } else if (verdict === "unknown") {
      putFinding(context, key, gapFinding(anchor, head), anchor);
    }
  }
}
