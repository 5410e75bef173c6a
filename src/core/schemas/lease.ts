import * as z from "zod";
import { DENIALS, type DenialCode } from "../codes.ts";
import { LIMITS } from "../limits.ts";
import { change, effect, revisionRef } from "./artifact.ts";
import * as field from "./fields.ts";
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
  artifact: revisionRef,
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
  z.strictObject({ ...factRef.shape, version: field.version }),
  z.strictObject({ ...factRef.shape, value: field.jsonValue }),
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
});
export type GateInput = z.infer<typeof gateInput>;

export const validateInput = gateInput.omit({ callId: true }).partial();
export type ValidateInput = z.infer<typeof validateInput>;

export const gateOnceInput = leaseInput.omit({ precondition: true, authority: true }).extend({
  assurance: z
    .enum(["declared", "observed"], "must be declared or observed: take a lease for more")
    .optional(),
  ...gateInput.pick({ reads: true, callId: true }).shape,
});
export type GateOnceInput = z.infer<typeof gateOnceInput>;

export const outcomeInput = z.strictObject({
  outcome: z.enum(OUTCOMES),
  note: field.note.optional(),
});
export type OutcomeInput = z.infer<typeof outcomeInput>;

export const reasonInput = z.strictObject({ reason: field.note.optional() });
export type ReasonInput = z.infer<typeof reasonInput>;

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
  })
  .meta({ id: "Lease" });
export type Lease = z.infer<typeof lease>;

export const leaseAnswer = z.object({ lease });
export const leasePage = z.object({ leases: z.array(lease), next: field.nextPosition });
export type LeasePage = z.infer<typeof leasePage>;

export const allow = z
  .object({
    allowed: z.literal(true),
    decisionId: z.string(),
    leaseId: z.string(),
    assurance: z.enum(ASSURANCES),
    replayed: z.literal(true).optional(),
    waivers: z.array(waiver).optional(),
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
    usedBy: z.string().optional().describe("The decision that used the lease or the onceKey."),
  })
  .meta({ id: "Denial" });
export type Denial = z.infer<typeof denial>;

export type Decision = Allow | Denial;
