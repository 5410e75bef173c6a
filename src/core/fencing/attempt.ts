import * as z from "zod";
import { usedApproval } from "../schemas/approval.ts";
import { factRef } from "../schemas/observation.ts";
import { boundPrecondition } from "../schemas/precondition.ts";
import { CAUSES } from "./report.ts";
import { committedShape, REASONS } from "./wire.ts";

export const ATTEMPT_STATES = [
  "prepared",
  "indeterminate",
  "committed",
  "not_committed",
  "disputed",
] as const;
export type AttemptState = (typeof ATTEMPT_STATES)[number];

/** Who saw the target's answer: the service itself, or the holder of an adapter's key. */
export const witness = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("service") }),
  z.object({ kind: z.literal("key"), keyId: z.string() }),
]);
export type Witness = z.infer<typeof witness>;

const witnessed = { witness, recordedAt: z.iso.datetime() };

export const outcome = z.discriminatedUnion("outcome", [
  z.object({ ...committedShape, ...witnessed }),
  z.object({ outcome: z.literal("not_committed"), reason: z.enum(REASONS), ...witnessed }),
]);
export type Outcome = z.infer<typeof outcome>;

/** One try at one leased effect. It holds digests, never the effect or the token. */
export const attempt = z
  .object({
    id: z.string(),
    lineage: z.string(),
    leaseId: z.string(),
    /** The decision that consumed the lease. */
    decisionId: z.string(),
    reference: z.string().optional(),
    artifact: z.object({ id: z.string(), revision: z.int() }),
    target: z.string(),
    operation: z.string(),
    effectDigest: z.string(),
    closureDigest: z.string(),
    requestDigest: z.string(),
    precondition: boundPrecondition,
    /** With partial coverage: the first of the facts that the token does not protect. */
    unprotected: z.array(factRef).optional(),
    approval: usedApproval.optional(),
    state: z.enum(ATTEMPT_STATES),
    /** How many times the effect was let out. Preparing is the first. */
    sends: z.int(),
    preparedAt: z.iso.datetime(),
    deadline: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
    /** While `indeterminate`: why, and the HTTP status if there was one. */
    cause: z.enum(CAUSES).optional(),
    status: z.int().optional(),
    outcome: outcome.optional(),
    /** While `disputed`: the later outcome that contradicts `outcome`. */
    contradiction: outcome.optional(),
    /** An admin has dealt with it outside the service, so it no longer asks for attention. */
    dismissed: z.object({ at: z.iso.datetime(), by: z.string(), reason: z.string() }).optional(),
  })
  .meta({ id: "Attempt" });
export type Attempt = z.infer<typeof attempt>;

export const isOpen = ({ state }: { state: AttemptState }): boolean =>
  state === "prepared" || state === "indeterminate";
