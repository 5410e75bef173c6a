import * as z from "zod";
import { attemptAnswer } from "../fencing/calls.ts";
import { APPROVAL_STATES, usedApproval } from "./approval.ts";
import { COMPLETENESS, revisionRef } from "./artifact.ts";
import * as field from "./fields.ts";
import { historyEvent } from "./history.ts";
import { denial, evidence, lease, OUTCOMES, wouldDeny } from "./lease.ts";
import { narrowingSummary } from "./narrowing.ts";
import { waiver } from "./observation.ts";
import { ruleMet } from "./rule.ts";

const judgedOn = z
  .object({
    version: z.string(),
    generation: field.count.optional().describe("Left out for a value that the gate call carried."),
  })
  .optional()
  .describe("The version that a narrow pin was last judged on.");

const judgedPin = z.object({
  source: z.string().optional(),
  key: z.string(),
  generation: field.count,
  narrowing: z.string(),
  judgedOn,
});
export type JudgedPin = z.infer<typeof judgedPin>;

/** What the event of a decision holds. */
export const decisionDetails = z.object({
  ...lease.pick({
    artifact: true,
    closureDigest: true,
    effectDigest: true,
    target: true,
    operation: true,
    assurance: true,
    onceKey: true,
    reference: true,
    precondition: true,
    idempotencyKey: true,
    retryUntil: true,
  }).shape,
  ...denial
    .pick({ code: true, detail: true, leaseId: true, changed: true, suspect: true, usedBy: true })
    .partial().shape,
  approval: usedApproval
    .partial({ approvedBy: true })
    .extend({ state: z.enum(APPROVAL_STATES).optional() })
    .optional()
    .describe("In an allow, who approved. In a denial, how the approval stood."),
  shadow: z.literal(true).optional().describe("The caller would run the effect even if denied."),
  rule: denial.shape.rule,
  rules: z.array(ruleMet).optional().describe("The rules that matched."),
  wouldDeny: wouldDeny.optional(),
  evidence: evidence.optional(),
  judged: z.array(judgedPin).optional().describe("The narrow pins that it rested on."),
  readCount: field.count.optional().describe("How many facts the caller had just read again."),
  waivers: z.array(waiver).optional(),
  traceparent: z
    .string()
    .optional()
    .describe("The request's W3C trace context, as the caller gave it."),
});

export const reportedOutcome = z.object({
  outcome: z.enum(OUTCOMES),
  note: z.string().optional(),
  kept: lease.shape.kept,
  at: field.time,
  by: field.actor,
});

export const decisionRecord = z
  .object({
    id: z.string(),
    lineage: z.string(),
    seq: field.ordinal,
    at: field.time,
    type: z.string().describe("The event's type. `validation.passed` consumed nothing."),
    allowed: z.boolean(),
    key: field.actor.describe("The calling key."),
    ...decisionDetails.shape,
    reported: reportedOutcome.optional().describe("The caller's last word on the effect."),
  })
  .meta({ id: "DecisionRecord" });
export type DecisionRecord = z.infer<typeof decisionRecord>;

export const decisionQuery = field.pageQuery.extend({
  verdict: z.enum(["allowed", "denied"]).optional(),
});
export type DecisionQuery = z.infer<typeof decisionQuery>;

export const referenceQuery = field.pageQuery.extend({
  reference: field.label,
  lineage: field.name.optional(),
});
export type ReferenceQuery = z.infer<typeof referenceQuery>;

export const decisionPage = z.object({
  decisions: z.array(decisionRecord),
  mayLackNewest: z
    .boolean()
    .optional()
    .describe("On a first page. False only if one lineage was asked, and D1 has all its events."),
  unaskedDatabases: field.unaskedDatabases,
  next: field.nextPosition,
});
export type DecisionPage = z.infer<typeof decisionPage>;

export const pinnedFact = z.object({
  source: z.string().optional(),
  key: z.string(),
  generation: field.count,
  version: z.string().optional(),
  digest: z.string().optional(),
  required: z.boolean(),
  ...narrowingSummary.shape,
});

const pinnedRevision = z.object({
  artifact: z.string(),
  revision: field.ordinal,
  required: z.boolean(),
  closureDigest: z.string(),
});

/** What an `artifact.published` event holds. */
export const publication = z.object({
  artifact: revisionRef,
  kind: z.string(),
  payloadDigest: z.string(),
  closureDigest: z.string(),
  completeness: z.enum(COMPLETENESS),
  effectDigests: z.array(z.string()).optional(),
  dependencies: z.array(z.union([pinnedFact, pinnedRevision])),
  bornStale: z.boolean().optional(),
});

export const explanation = z
  .object({
    decision: decisionRecord,
    revisions: z
      .array(
        publication
          .omit({ dependencies: true })
          .extend({ publishedAt: field.time, publishedBy: field.actor }),
      )
      .describe("The decision's revision and all that it required, newest first."),
    facts: z.array(pinnedFact.extend({ pinnedBy: revisionRef, judgedOn })),
    complete: z.boolean().describe("False if history lacks part of the closure."),
    ...attemptAnswer.omit({ result: true }).partial().shape,
    events: z.array(historyEvent).describe("The decision's own event, and those that followed."),
    next: field.nextPosition.describe("Continues `revisions` and `facts`."),
  })
  .meta({ id: "Explanation" });
export type Explanation = z.infer<typeof explanation>;
