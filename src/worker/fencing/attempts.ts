import type { Attempt } from "#core/fencing/attempt.ts";
import { deriveAttested } from "#core/fencing/attestation.ts";
import type { AttemptAnswer } from "#core/fencing/calls.ts";
import { deriveStatement } from "#core/fencing/receipt.ts";
import { signAttestation, signReceipt } from "#core/fencing/signature.ts";
import { Refusal } from "#core/problem.ts";
import { logError } from "#platform/log.ts";
import type { FencingPorts } from "./ports.ts";

const DROPPED = ["attempt_not_found", "lineage_not_found"];

/** From the object while it keeps the attempt, and from history after that. */
export async function readAttempt(ports: FencingPorts, attemptId: string): Promise<Attempt> {
  try {
    return (await ports.call("getAttempt", { attemptId })).attempt;
  } catch (error) {
    const dropped = error instanceof Refusal && DROPPED.includes(error.problem.code);
    const attempt = dropped && (await ports.attemptInHistory(attemptId));
    if (attempt) return attempt;
    throw error;
  }
}

/** Adds the receipt or the attestation. An outcome is worth reporting even when neither can be signed just now. */
export async function withReceipt(
  ports: Pick<FencingPorts, "signingKey">,
  attempt: Attempt,
): Promise<AttemptAnswer> {
  const statement = deriveStatement(attempt);
  const noReceipt = typeof statement === "string" ? statement : "not_signed_yet";
  try {
    if (typeof statement !== "string")
      return { attempt, receipt: await signReceipt(statement, await ports.signingKey()) };
    const attested = deriveAttested(attempt);
    if (typeof attested === "string") return { attempt, noReceipt };
    const attestation = await signAttestation(attested, await ports.signingKey());
    return { attempt, noReceipt, attestation };
  } catch (error) {
    logError("receipt_not_signed", error, { attemptId: attempt.id });
    return { attempt, noReceipt };
  }
}
