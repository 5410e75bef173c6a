import { factStatus } from "#core/fact.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { Observation } from "#core/schemas/observation.ts";
import type { ReadInput } from "#core/schemas/source.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "../../context.ts";
import { allFacts, describe, evictFact, type Fact, findFact } from "../../facts.ts";
import { sameKind } from "../../settings.ts";
import type { Reader } from "../kind.ts";
import {
  advance,
  BEFORE_FIRST_PUSH,
  branchOf,
  headFinding,
  matcher,
  readAt,
  storeFinding,
} from "./advance.ts";
import { keptDiffs } from "./diffs.ts";
import { branchAt } from "./order.ts";
import { HEAD_KEY, keyProblem, provenAlike } from "./paths.ts";
import { needsFilling } from "./poll.ts";
import type { Diff } from "./push.ts";

export async function readGithub(
  context: SourceContext,
  { keys, at }: ReadInput,
  reader: Reader,
): Promise<Observation[]> {
  const before = context.config;
  for (const [index, key] of keys.entries()) {
    const problem = keyProblem(key);
    if (problem) throw invalidField(`keys.${index}`, problem);
  }
  if (context.state.secrets.token) {
    const head = branchOf(context).head;
    const placed = at === head || keptDiffs(context).some(({ before }) => before === at);
    const wanted = head === undefined || (at !== undefined && (!placed || needsFilling(context)));
    if (wanted) await reader.check(placed ? undefined : at);
  }
  return context.transact(reader.caller, () => {
    if (!sameKind(before, context.config))
      throw new Refusal("unavailable", "The source changed. Try again.");
    const diffs = at === undefined ? [] : keptDiffs(context);
    return keys.map((key) => {
      const fact = findFact(context, key) ?? start(context, key);
      return at === undefined ? describe(context, fact) : seenFrom(context, fact, at, diffs);
    });
  });
}

function start(context: SourceContext, key: string): Fact {
  requireOutboxRoom(context);
  const branch = branchOf(context);
  const finding = headFinding(branch);
  if (key === HEAD_KEY) return storeFinding(context, key, finding);
  makeRoom(context, key);
  const { head } = branch;
  const waitsForPush = head === undefined && !branch.doubt && !context.state.secrets.token;
  if (waitsForPush) return storeFinding(context, key, readAt(BEFORE_FIRST_PUSH));
  return storeFinding(
    context,
    key,
    finding,
    finding.is === "unknown" ? (head ?? BEFORE_FIRST_PUSH) : null,
  );
}

/** At the limit, the oldest glob that no lineage uses gives way. */
function makeRoom(context: SourceContext, key: string): void {
  if ((scalar(context, "select count(*) from facts where dropped = 0") ?? 0) <= SOURCE_LIMITS.globs)
    return;
  if (evictFact(context, HEAD_KEY)) return;
  const detail = `${quote(key)} would pass the limit of ${SOURCE_LIMITS.globs} globs in use. Use fewer, wider globs.`;
  throw new Refusal("too_many_globs", detail);
}

/**
 * A fact for a reader who saw the commit `at`. Where that may differ from the fact, the answer has
 * generation 0: the real one would let a plan made from other code count as fresh.
 */
function seenFrom(context: SourceContext, fact: Fact, at: string, diffs: Diff[]): Observation {
  const branch = branchOf(context);
  const { head } = branch;
  const alike = (commit: string | undefined) =>
    commit !== undefined &&
    (fact.key === HEAD_KEY
      ? at === commit
      : provenAlike(at, commit, diffs, matcher(context, fact.key)));
  if (alike(fact.key === HEAD_KEY ? fact.version : (fact.anchor ?? head)))
    return describe(context, fact);
  if (head && fact.anchor !== null && !branch.doubt && alike(head)) {
    // Nobody can say what the gap did to the old generation, but this reader has seen the new.
    return describe(context, storeFinding(context, fact.key, readAt(head, true)));
  }
  const cause = head
    ? `It is not known to be the same at ${at.slice(0, 12)} as at the head, ${head.slice(0, 12)}. Read it at the head, or again in a second if you have just pushed.`
    : "The source knows no head yet. Push, or refresh the source with its head.";
  const status = factStatus(fact, context.now) === "revoked" ? "revoked" : "suspect";
  return {
    ...describe(context, fact),
    version: at,
    generation: 0,
    status,
    cause,
    validUntil: undefined,
  };
}

/** Facts behind a gap start anew at the head. Only with no token does the caller's word stand in for a poll. */
export function acceptHead(context: SourceContext, head: string): void {
  const branch = branchOf(context);
  if (context.state.secrets.token) {
    if (branch.doubt || !branch.head) return;
    if (head !== branch.head)
      throw invalidField("head", `is not where GitHub says that the ref is: ${branch.head}`);
  } else {
    context.watch({ confirmedAt: context.now });
    // A stated first head is no gap, just as a first push is none.
    const news = branch.head ? [] : [{ before: head, after: head, paths: [], complete: true }];
    advance(context, branchAt(branch, head, context.now), news);
  }
  for (const { key, anchor } of allFacts(context)) {
    if (anchor !== null) storeFinding(context, key, readAt(head, true));
  }
}
