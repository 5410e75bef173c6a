import * as z from "zod";
import { APPROVAL_LIMITS, LIMITS } from "../limits.ts";
import { change, givenRevision, listedEffect, revisionRef, STATUSES } from "./artifact.ts";
import { claimNote } from "./claim.ts";
import * as field from "./fields.ts";
import { narrowingSummary } from "./narrowing.ts";
import { suspectFact } from "./observation.ts";

export const OPEN_STATES = ["pending", "approved"] as const;
export const APPROVAL_STATES = [
  ...OPEN_STATES,
  "rejected",
  "withdrawn",
  "expired",
  "void",
  "used",
] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

/** Whether an approval can still come to allow its effect. */
export function isOpen(state: ApprovalState): boolean {
  return state === "pending" || state === "approved";
}

/** Why an approval is void. `recovered` is a restore, a diverged history or a clock set back. */
export const VOID_REASONS = ["stale", "retired", "recovered", "deleted"] as const;
export type VoidReason = (typeof VOID_REASONS)[number];

export const deduplicatesForMs = field
  .durationMs(LIMITS.deduplicatesForMs)
  .describe("The target runs an effect once for each idempotency key, and remembers keys so long.");

export const approvalInput = z
  .strictObject({
    artifact: givenRevision,
    // A token or a onceKey is needed only if the revision lists the effect with one.
    ...listedEffect.shape,
    summary: field.note.optional().describe("The asker's own words. Nothing checks them."),
    expiresAt: field.time.optional().describe("A week from now by default."),
    deduplicatesForMs: deduplicatesForMs.optional(),
  })
  .meta({ id: "ApprovalInput" });
export type ApprovalInput = z.infer<typeof approvalInput>;

export const noteInput = z.strictObject({ note: field.note.optional() });
export type NoteInput = z.infer<typeof noteInput>;

const approver = field.actor.extend({ at: field.time });

const ending = z.object({
  at: field.time,
  by: field.actor,
  reason: z.enum(VOID_REASONS).optional().describe("Why it is void."),
});

/** An approval as history and exports hold it: without the effect, or anyone's words. */
export const approvalRecord = z
  .object({
    id: z.string(),
    lineage: z.string(),
    state: z.enum(APPROVAL_STATES),
    artifact: revisionRef,
    closureDigest: field.digestText,
    effectDigest: field.digestText,
    target: z.string(),
    operation: z.string(),
    deduplicatesForMs: deduplicatesForMs.optional(),
    publishedBy: z
      .array(field.actor)
      .describe("The keys that published the revision, or one that it was carried forward from."),
    askedBy: field.actor,
    askedAt: field.time,
    expiresAt: field.time,
    needed: field.ordinal.describe("How many keys must approve it."),
    approvedBy: z.array(approver),
    ended: ending.optional(),
    usedBy: z.string().optional().describe("The decision that used it."),
    leaseId: z.string().optional().describe("That decision's lease, which takes its outcome."),
  })
  .meta({ id: "ApprovalRecord" });
export type ApprovalRecord = z.infer<typeof approvalRecord>;

const noted = { note: z.string().optional() };

export const approval = approvalRecord
  .extend({
    summary: z.string().optional().describe("The asker's own words. Show them as such."),
    approvedBy: z.array(approver.extend(noted)),
    ended: ending.extend(noted).optional(),
    changed: z.array(change).optional().describe("What made its revision stale."),
  })
  .meta({ id: "Approval" });
export type Approval = z.infer<typeof approval>;

/** A fact that an approval rests on, as its revision pinned it. */
export const approvalFact = z.object({
  source: z.string().optional(),
  key: z.string(),
  generation: field.count,
  version: z.string().optional(),
  digest: z.string().optional(),
  status: z.enum(STATUSES),
  ...narrowingSummary.shape,
  while: z.string().optional(),
  claim: claimNote.optional(),
  value: z.unknown().optional(),
  noValue: z
    .enum(["forbidden", "not_kept", "too_large"])
    .optional()
    .describe("Why the value is left out. `forbidden`: the key may not read the fact's home."),
});
export type ApprovalFact = z.infer<typeof approvalFact>;

/** All that an approver needs to decide. */
export const approvalDetail = approval
  .extend({
    effect: z.unknown().optional().describe("Left out once it has been dropped."),
    facts: z.array(approvalFact).describe("What the revision requires, through its parents too."),
    factsTruncated: z.boolean(),
    suspect: z.array(suspectFact).optional().describe("Facts for which the gate will wait."),
    earlier: z
      .array(approval)
      .describe(
        "Other approvals of this effect: the rejected, then those withdrawn, used or approved.",
      ),
  })
  .meta({ id: "ApprovalDetail" });
export type ApprovalDetail = z.infer<typeof approvalDetail>;

export const approvalAnswer = z.object({ approval });
export const approvalDetailAnswer = z.object({ approval: approvalDetail });

/** The approval that an allow used, and the keys that counted. */
export const usedApproval = z
  .object({ id: z.string(), approvedBy: z.array(approver) })
  .meta({ id: "UsedApproval" });
export type UsedApproval = z.infer<typeof usedApproval>;

export const waitQuery = z.strictObject({
  waitMs: field
    .numeral(field.count.max(APPROVAL_LIMITS.waitMs, `is above ${APPROVAL_LIMITS.waitMs} ms`))
    .optional()
    .describe("Hold the answer back for up to this long, while the state is `while`."),
  while: z.enum(OPEN_STATES).optional().describe("`pending` by default."),
});
export type WaitQuery = z.infer<typeof waitQuery>;

export const approvalQuery = field.pageQuery.extend({ state: z.enum(APPROVAL_STATES).optional() });
export type ApprovalQuery = z.infer<typeof approvalQuery>;

export const approvalPage = z.object({ approvals: z.array(approval), next: field.nextPosition });
export type ApprovalPage = z.infer<typeof approvalPage>;

export const inboxQuery = z.strictObject({
  state: z
    .enum(OPEN_STATES, "must be pending or approved: ask a lineage for those that have ended")
    .optional()
    .describe("`pending` by default."),
  after: field.label.optional(),
  limit: field.pageSize.optional(),
});
export type InboxQuery = z.infer<typeof inboxQuery>;

export const inboxPage = z.object({
  approvals: z.array(approvalRecord),
  unaskedDatabases: field.unaskedDatabases,
  next: z.string().nullable(),
});
export type InboxPage = z.infer<typeof inboxPage>;
