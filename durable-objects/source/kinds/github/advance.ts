import { digest } from "#core/digest.ts";
import { HEARD } from "#core/heard.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { remembered } from "#platform/object/remembered.ts";
import type { SourceContext } from "../../context.ts";
import { allFacts, type Fact, findFact, storeFact } from "../../facts.ts";
import { applyFinding, type Finding, UNREAD } from "../../findings.ts";
import { renewFacts } from "../../renewal.ts";
import { maxAgeOf } from "../../settings.ts";
import { keptDiffs } from "./diffs.ts";
import type { Branch } from "./order.ts";
import { carry, HEAD_KEY, type Matcher, matcherFor } from "./paths.ts";
import { type Diff, isAbsent } from "./push.ts";
import type { Runs } from "./tables.ts";

/** Where a `paths:` fact stands if it was first read before the source knew any head. */
export const BEFORE_FIRST_PUSH = "initial";

const DOUBTS = {
  push_order_unknown: HEARD.pushesUnordered,
  delivery_unreadable: HEARD.pushUnreadable,
  restored: HEARD.unheard,
};

const matchers = remembered(() => new Map<string, Matcher>());

export function matcher(context: SourceContext, key: string): Matcher {
  const known = matchers(context);
  if (known.size > SOURCE_LIMITS.globs) known.clear();
  const matches = known.get(key) ?? matcherFor(key);
  known.set(key, matches);
  return matches;
}

export function branchOf(context: SourceContext): Branch {
  const { branch, unheardUntil } = context.state.watch;
  if (branch) return "runs" in branch ? fromRuns(branch) : branch;
  if (unheardUntil === undefined) return { steps: [] };
  // Pushes are dated in whole seconds.
  const until = Math.floor(unheardUntil / 1000) * 1000 - 1;
  return { steps: [], unheard: { cause: "restored", until } };
}

/** Reads a branch as version 0.1 stored it. */
function fromRuns({ runs, doubt }: Runs): Branch {
  const last = runs.at(-1);
  const [from, to] = [last?.polled ? 0 : (last?.at ?? 0), last?.at ?? 0];
  const steps = last ? [{ before: last.to, after: last.to, from, to, stated: true }] : [];
  return { steps, head: last?.to, unheard: doubt ?? undefined, doubt: doubt?.cause };
}

/** Stores a finding. Every fact lasts as long as the last confirmation of the head does. */
export function storeFinding(
  context: SourceContext,
  key: string,
  finding: Finding,
  anchor: string | null = null,
): Fact {
  const { now, state } = context;
  const times = { now, since: state.watch.confirmedAt ?? now, maxAgeMs: maxAgeOf(state) };
  return storeFact(context, key, applyFinding(findFact(context, key), finding, times), { anchor });
}

/** Stores the branch, and carries every fact to its head or says why it cannot be carried. */
export function advance(context: SourceContext, branch: Branch, news: Diff[]): void {
  const from = branchOf(context).head;
  const { head } = branch;
  context.watch({ branch });
  const atHead = headFinding(branch);
  const { confirmedAt = context.now } = context.state.watch;
  if (head === from && atHead.is === "read")
    renewFacts(context, confirmedAt, maxAgeOf(context.state));
  const diffs = [...news, ...keptDiffs(context)];
  // A head in doubt has still left the commit where it was.
  if (branch.doubt && head && head !== from && !isAbsent(head))
    storeFinding(context, HEAD_KEY, readAt(head));
  storeFinding(context, HEAD_KEY, atHead);

  for (const fact of allFacts(context)) {
    const { key, version, digest } = fact;
    if (key === HEAD_KEY) continue;
    const known = fact.anchor ?? from ?? BEFORE_FIRST_PUSH;
    if (head === undefined || atHead.is === "gone") {
      storeFinding(context, key, atHead, head === undefined ? known : null);
      continue;
    }
    // The first push is no gap. A first poll, though, cannot say what an earlier reader saw.
    const first = from === undefined && fact.anchor === null ? news[0] : undefined;
    const anchor = first?.before ?? known;
    const unplaced = anchor === BEFORE_FIRST_PUSH || digest === UNREAD.digest;
    const verdict = unplaced
      ? "changed"
      : carry({ anchor, matches: matcher(context, key), first }, head, diffs, news);
    if (verdict === "changed") storeFinding(context, key, readAt(head, true));
    if (atHead.is === "unknown") {
      storeFinding(context, key, atHead, verdict === "changed" ? head : anchor);
    } else if (verdict === "alike") {
      storeFinding(context, key, { is: "read", version, digest });
    } else if (verdict === "unknown") {
      storeFinding(context, key, gapFinding(anchor, head), anchor);
    }
  }
}

/** A reading of a fact at a commit. The source knows where paths changed, but not what they hold. */
export function readAt(commit: string, anew = false): Finding {
  return { is: "read", version: commit, digest: digest("value", commit), anew };
}

/** What is known of the head, and so the most that can be known of any path. */
export function headFinding(branch: Branch): Finding {
  const { head } = branch;
  if (branch.doubt) return { is: "unknown", cause: DOUBTS[branch.doubt] };
  if (head === undefined) return { is: "unknown", cause: "No push has arrived yet." };
  return isAbsent(head) ? { is: "gone", cause: HEARD.refDeleted } : readAt(head);
}

function gapFinding(anchor: string, head: string): Finding {
  const cause =
    `${HEARD.gap} ${anchor.slice(0, 12)} and ${head.slice(0, 12)} is not fully known: ` +
    "a push was missed, forced or too large to list.";
  return { is: "unknown", cause };
}
