import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { StillholdsError } from "#client/error.ts";
import { digest } from "#core/digest.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import * as field from "#core/schemas/fields.ts";
import { FORMAT } from "./result.ts";

export const STEPS = [
  "approve",
  "wait",
  "shadow",
  "reread",
  "lease",
  "execute",
  "recover",
  "run",
] as const;
export type Step = (typeof STEPS)[number];

/** What to run. It is checkpointed as it is given, so it holds references only. */
export interface FencedRequest {
  lineage: string;
  artifact: RevisionRef;
  /** Your own id for the effect, by which the lookups find it. */
  effectRef: string;
}

/** A request as it is given. With the option `lineage`, it need not name one. */
export type FencedRequestInput = Omit<FencedRequest, "lineage"> & { lineage?: string | undefined };

/** A whole artifact summary may stand for its id and revision. */
export const requestSchema = z.strictObject({
  lineage: field.name,
  artifact: z.object({ id: field.key, revision: field.ordinal }),
  effectRef: field.label,
});

const progressSchema = z.strictObject({
  format: z.literal(FORMAT),
  /** Every worker on the thread derives the same lease from this. */
  runId: z.string(),
  next: z.enum(STEPS),
  closureDigest: z.string(),
  effectDigest: z.string(),
  /** Of the precondition with its token, and the onceKey. */
  termsDigest: z.string(),
  /** How many leases have expired unused. */
  round: field.count,
  leaseId: z.string().optional(),
  /** The approval that the graph for an ordinary API waits for. */
  approvalId: z.string().optional(),
  /** The last answer did not count. */
  askAgain: z.boolean().optional(),
});

/** What the checkpoint knows of a run: references and digests. */
export type Progress = z.infer<typeof progressSchema>;

const sealedSchema = progressSchema.extend({ seal: z.string() });
const newerSchema = z.object({ format: z.number().gt(FORMAT) });

function sealOf(request: FencedRequest, progress: Progress, secret = ""): string {
  const sealed = digest("langgraph", { request, progress });
  return bytesToHex(hmac(sha256, utf8ToBytes(secret), utf8ToBytes(sealed)));
}

export function seal(request: FencedRequest, progress: Progress, secret: string | undefined) {
  return { ...progress, seal: sealOf(request, progress, secret) };
}

/** Reads the checkpoint for one step, or says what is wrong with it. */
export function unseal(
  storedRequest: unknown,
  storedProgress: unknown,
  step: Step,
  secret: string | undefined,
) {
  if (newerSchema.safeParse(storedProgress).success) {
    throw new StillholdsError(
      "store_too_new",
      "This thread was checkpointed by a newer version of stillholds. Upgrade, then resume it.",
    );
  }
  const request = requestSchema.safeParse(storedRequest).data;
  const sealed = sealedSchema.safeParse(storedProgress).data;
  if (!request || !sealed) return "malformed";
  const { seal, ...progress } = sealed;
  // Digests are compared, so the time that it takes says nothing about the right seal.
  if (digest("seal", seal) !== digest("seal", sealOf(request, progress, secret)))
    return "seal_mismatch";
  return progress.next === step ? { request, progress } : "wrong_step";
}
