import { type Caller, hasScope } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { DENIALS } from "#core/codes.ts";
import { describeChanges, revisionName } from "#core/describe.ts";
import { canonicalJson, effectDigest } from "#core/digest.ts";
import { isListed } from "#core/fencing/listed-effect.ts";
import { tokenDigest } from "#core/fencing/wire.ts";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import { approvalsFor } from "#core/rules/ruling.ts";
import type { Approval, ApprovalRecord } from "#core/schemas/approval.ts";
import { timestamp } from "#core/time.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { loadRevision, type Subject } from "../gate/load.ts";
import { rulesOf } from "../gate/rules.ts";
import { changesIn } from "../graph/changes.ts";
import { refOf, retiredAt } from "../graph/rows.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { requireNoFault } from "./answer.ts";
import { approvalFor, approvalIdOf, insertApproval, OPEN, recordStep } from "./rows.ts";
import { raiseNeeded } from "./states.ts";
import type { ApprovalRow } from "./tables.ts";
import { approvalView, withChanges } from "./view.ts";

type Input = InputOf<LineageCalls["askApproval"]>;

/** Stores the effect for an approver to see. The same revision and effect give the same approval. */
export async function askApproval(
  context: LineageContext,
  input: Input,
  caller: Caller,
): Promise<{ approval: Approval }> {
  const digest = effectDigest(input);
  const demanded = approvalsFor(rulesOf(caller), { ...input, lineage: context.name });
  const load = () => loadRevision(context, input.artifact);
  const approval = await loadUnderHolds(context, caller, load, (subject) => {
    const bound = { closureDigest: subject.content.closureDigest, effectDigest: digest };
    const earlier = approvalFor(context, bound);
    if (earlier)
      return approvalView(context, shownTo(caller, raiseNeeded(context, earlier, demanded)));
    requireUsable(context, subject, input);
    requireRoom(context);
    const expiresAt = expiryOf(context, input);
    const record: ApprovalRecord = {
      id: approvalIdOf(bound),
      lineage: context.name,
      state: "pending",
      artifact: refOf(subject.row),
      ...bound,
      target: input.target,
      operation: input.operation,
      deduplicatesForMs: input.deduplicatesForMs,
      publishedBy: publishersOf(subject, input),
      askedBy: context.actor,
      askedAt: timestamp(context.now),
      expiresAt: timestamp(expiresAt),
      needed: Math.max(1, demanded),
      approvedBy: [],
    };
    const row = insertApproval(context, {
      revision: subject.row.id,
      dueAt: expiresAt,
      record,
      words: { summary: input.summary },
      effect: canonicalJson(input.effect),
    });
    recordStep(context, "asked", record);
    return approvalView(context, row);
  });
  return { approval: await withChanges(context, caller, approval) };
}

/** People's words may quote values, so a key that could not get the approval sees only its own summary. */
function shownTo(caller: Caller, row: ApprovalRow): ApprovalRow {
  if (hasScope(caller, "read") || hasScope(caller, "approve")) return row;
  const isAsker = row.record.askedBy.id === caller.id;
  return { ...row, words: isAsker ? { summary: row.words?.summary } : null };
}

/** Nobody should be asked to approve what the gate would deny for good. */
function requireUsable(context: LineageContext, { row, content }: Subject, input: Input): void {
  requireNoFault(context);
  const name = revisionName(refOf(row));
  if (row.cause !== null) {
    const changed = changesIn(context, row);
    const detail = `${name} is stale: ${describeChanges(changed)}`;
    const next = "Read the facts again, publish a new revision, and ask on that.";
    throw new Refusal("artifact_stale", detail, { changed, next });
  }
  if (retiredAt(context, row) !== null)
    throw new Refusal("artifact_retired", `${name} is retired. ${DENIALS.artifact_retired}`);
  const listed = content.effectDigests;
  const precondition = input.token === undefined ? null : { tokenDigest: tokenDigest(input.token) };
  const terms = { effectDigest: effectDigest(input), onceKey: input.onceKey ?? null, precondition };
  if (listed && !isListed(listed, terms)) {
    throw new Refusal(
      "effect_not_authorized",
      `${name} does not list this effect, target and operation. Send one as it is listed, with its token or onceKey if it has one.`,
    );
  }
}

function requireRoom(context: LineageContext): void {
  requireOutboxRoom(context);
  const open = scalar(context, `select count(*) from approvals where ${OPEN}`) ?? 0;
  if (open < APPROVAL_LIMITS.open) return;
  throw new Refusal(
    "too_many_approvals",
    `${context.name} has reached the limit of ${APPROVAL_LIMITS.open} open approvals. Have some decided, or retire their revisions.`,
  );
}

function expiryOf({ now }: LineageContext, input: Input): number {
  if (input.expiresAt === undefined) return now + APPROVAL_LIMITS.defaultOpenMs;
  const expiresAt = Date.parse(input.expiresAt);
  if (expiresAt <= now) throw invalidField("expiresAt", "has already passed");
  if (expiresAt <= now + APPROVAL_LIMITS.openMs) return expiresAt;
  throw invalidField("expiresAt", `is more than the limit of ${APPROVAL_LIMITS.openMs} ms away`);
}

/** Without its publishers, nothing could stop one of them from approving the revision. */
function publishersOf({ row, content }: Subject, { publication }: Input) {
  const { publishers, closureDigest } = content;
  if (publishers) return publishers;
  if (publication?.closureDigest === closureDigest) return [publication.by];
  throw new Refusal(
    "publisher_unknown",
    `It is not known who published ${revisionName(refOf(row))}. Publish it again, and ask on the new revision.`,
    { closureDigest },
  );
}
