import * as z from "zod";
import { DENIALS, type DenialCode } from "../codes.ts";
import { LIMITS } from "../limits.ts";
import { APPROVAL_STATES, deduplicatesForMs, usedApproval } from "./approval.ts";
import { change, effect, givenRevision, revisionRef } from "./artifact.ts";
import * as field from "./fields.ts";
import { narrowingShape } from "./narrowing.ts";
import { factRef, suspectFact, waiver } from "./observation.ts";
import { boundPrecondition, preconditionInput } from "./precondition.ts";

export const ASSURANCES = ["declared", "observed", "revalidated", "fenced"] as const;
export type Assurance = (typeof ASSURANCES)[number];
export const OUTCOMES = ["done", "failed_no_effect", "unknown"] as const;
export type Outcome = (typeof OUTCOMES)[number];

const denialCode = z.enum(
  Object.keys(DENIALS).filter((code): code is DenialCode => code in DENIALS),
);

export const leaseInput = z.strictObject({
  artifact: givenRevision,
  ...effect.shape,
  assurance: z.enum(ASSURANCES).optional(),
  ttlMs: field.durationMs(LIMITS.leaseMs).optional(),
  onceKey: field.label.optional(),
  reference: field.label
    .optional()
    .describe("Your own id for this work, to find the decision by later."),
  authority: field.name.optional().describe("Accept evidence from this authority only."),
  precondition: preconditionInput.optional(),
});
export type LeaseInput = z.infer<typeof leaseInput>;

/** What a caller has just read of a fact: its version, or the value itself. */
export const read = z.union([
  z.strictObject({ ...factRef.shape, version: field.givenVersion }),
  z.strictObject({
    ...factRef.shape,
    value: field.usedJson,
    asVersion: field.givenVersion
      .optional()
      .describe("Your own version of this value. A whole pin compares it, and not the digest."),
  }),
]);
export type Read = z.infer<typeof read>;

export const evidence = z
  .strictObject({
    authority: field.name,
    observedAt: field.time.describe("When the read began."),
    leaseId: field.label,
    closureDigest: field.digestText,
    effectDigest: field.digestText,
    target: field.target,
    operation: field.label,
  })
  .meta({ id: "Evidence" });
export type Evidence = z.infer<typeof evidence>;

export const gateInput = z.strictObject({
  effect: field.jsonValue,
  reads: field.list(read, LIMITS.reads).optional(),
  evidence: evidence.optional(),
  callId: field.label.optional().describe("Random for each call, and the same on its retries."),
  deduplicatesForMs: deduplicatesForMs.optional(),
  shadow: z
    .boolean()
    .optional()
    .describe("The caller will run the effect even if it is denied. It changes no verdict."),
});
export type GateInput = z.infer<typeof gateInput>;

export const validateInput = gateInput
  .omit({ callId: true, deduplicatesForMs: true, shadow: true })
  .partial();
export type ValidateInput = z.infer<typeof validateInput>;

export const gateOnceInput = leaseInput.omit({ precondition: true, authority: true }).extend({
  assurance: z
    .enum(["declared", "observed"], "must be declared or observed: take a lease for more")
    .optional(),
  ...gateInput.pick({ reads: true, callId: true, deduplicatesForMs: true, shadow: true }).shape,
});
export type GateOnceInput = z.infer<typeof gateOnceInput>;

export const outcomeInput = z.strictObject({
  outcome: z.enum(OUTCOMES),
  note: field.note.optional(),
});
export type OutcomeInput = z.infer<typeof outcomeInput>;

export const reasonInput = z.strictObject({ reason: field.note.optional() });
export type ReasonInput = z.infer<typeof reasonInput>;

/** What the rules that match an effect add to its terms. */
export interface Demands {
  /** How many keys must approve it. */
  approvals?: number | undefined;
  /** The onceKey that it uses up, which the agent's word does not free. */
  onceKey?: string | undefined;
  /** For how long its target deduplicates by idempotency key. */
  deduplicatesForMs?: number | undefined;
  /** The rules that ask for the first two, for a denial to name. */
  approvalsBy?: string | undefined;
  onceKeyBy?: string | undefined;
}

/** Something that a rule requires, and that a call lacks. */
export const unmet = z.object({
  rule: z.string(),
  requirement: z.enum(["facts", "reread", "assurance", "lineage", "onceKey"]),
  detail: z.string(),
  wanted: z
    .union([z.string(), z.object({ ...factRef.shape, ...narrowingShape })])
    .optional()
    .describe("The requirement, filled in from the effect. History does not keep it."),
});
export type Unmet = z.infer<typeof unmet>;

export const wouldDeny = z
  .array(z.object({ rule: z.string(), code: denialCode }))
  .describe("The rules in shadow mode that would have denied.");
export type WouldDeny = z.infer<typeof wouldDeny>;

/** What an allow and its lease both say of a use. */
export const use = z.object({
  approval: usedApproval.optional(),
  idempotencyKey: z.string().optional().describe("Send it to the target, with every try."),
  retryUntil: field.time.optional().describe("Until when the effect may be allowed again."),
  retries: field.ordinal.optional().describe("How often it has been allowed again."),
});
export type Use = z.infer<typeof use>;

export const lease = z
  .object({
    id: z.string(),
    artifact: revisionRef,
    state: z
      .enum(["open", "consumed", "dead"])
      .describe("As last known. Only the gate says whether it holds."),
    code: denialCode.optional().describe("Why it is dead."),
    closureDigest: z.string(),
    effectDigest: z.string(),
    target: z.string(),
    operation: z.string(),
    assurance: z.enum(ASSURANCES),
    issuedAt: field.time,
    expiresAt: field.time,
    onceKey: z.string().optional(),
    reference: z.string().optional(),
    authority: z.string().optional(),
    precondition: boundPrecondition.optional(),
    consumedAt: field.time.optional(),
    decisionId: z.string().optional().describe("The decision that consumed it."),
    outcome: z.enum(OUTCOMES).optional(),
    ...use.shape,
    kept: z
      .literal(true)
      .optional()
      .describe("`failed_no_effect` left its approval or onceKey in use, for another key to free."),
  })
  .meta({ id: "Lease" });
export type Lease = z.infer<typeof lease>;

export const leaseAnswer = z.object({ lease });
export const revokedLeases = z.object({
  revoked: field.count.describe("How many leases were unused and had not expired."),
});
export type RevokedLeases = z.infer<typeof revokedLeases>;
export const onceKeyAnswer = z.object({
  usedBy: z.string().nullable().describe("The decision that holds it, or null if it is free."),
});
export type OnceKeyAnswer = z.infer<typeof onceKeyAnswer>;
export const leaseQuery = field.pageQuery.extend({
  outcome: z.literal("unknown").optional().describe("Only those whose outcome needs looking into."),
});
export type LeaseQuery = z.infer<typeof leaseQuery>;
export const leasePage = z.object({ leases: z.array(lease), next: field.nextPosition });
export type LeasePage = z.infer<typeof leasePage>;

export const allow = z
  .object({
    allowed: z.literal(true),
    decisionId: z.string(),
    leaseId: z.string(),
    assurance: z.enum(ASSURANCES),
    replayed: z.literal(true).optional(),
    onceKey: z
      .string()
      .optional()
      .describe("With `idempotencyKey`: the onceKey that it belongs to."),
    wouldDeny: wouldDeny.optional(),
    waivers: z.array(waiver).optional(),
    ...use.shape,
  })
  .meta({ id: "Allow" });
export type Allow = z.infer<typeof allow>;

export const denial = z
  .object({
    allowed: z.literal(false),
    decisionId: z.string(),
    code: denialCode,
    detail: z.string(),
    next: z.string().describe("What to do about it."),
    leaseId: z.string().optional(),
    changed: z.array(change).optional(),
    suspect: z.array(suspectFact).optional(),
    rule: z.string().optional().describe("The rule behind the denial."),
    unmet: z.array(unmet).optional(),
    usedBy: z
      .string()
      .optional()
      .describe("The decision that used the lease, onceKey or approval."),
    approval: z.object({ id: z.string(), state: z.enum(APPROVAL_STATES) }).optional(),
  })
  .meta({ id: "Denial" });
export type Denial = z.infer<typeof denial>;

export type Decision = Allow | Denial;
