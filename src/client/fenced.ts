import type { AttestationVerification, KeySet, Verification } from "#core/fencing/signature.ts";
import type { LeaseInput, Read } from "#core/schemas/lease.ts";
import type { PreconditionInput } from "#core/schemas/precondition.ts";
import type { IdempotentOptions } from "./artifacts.ts";
import { denied, type FencedResult, type ViaOptions } from "./attempts.ts";
import type { Lineage } from "./lineage.ts";

/** What a fresh read found: the target's token, and the versions of the facts. */
export interface Reread {
  token: string;
  reads?: Read[] | undefined;
}

export interface FencedInput extends Omit<LeaseInput, "assurance"> {
  precondition: PreconditionInput;
  /** Whom the fresh read speaks for. The key needs the scope `authority:NAME`. */
  authority: string;
  /** Reads the facts again from where they live. It runs once the lease has been issued. */
  reread(): Reread | Promise<Reread>;
}

/**
 * Takes a fenced lease, reads again, and sends the effect once. It never resends: if the state is
 * `indeterminate`, call `lineage.attempts.recover`. With an `idempotencyKey`, a repeat of the whole
 * call gives the same attempt.
 *
 * @example
 * const done = await executeFenced(lineage, {
 *   artifact: plan, effect, target, operation: "refund",
 *   precondition: { adapter: "shop", token: '"41"' },
 *   authority: "shop", reread: readOrder,
 * });
 * if (done.state === "committed") save(done.receipt ?? done.attestation);
 */
export async function executeFenced(
  lineage: Pick<Lineage, "leases" | "attempts">,
  { reread, ...terms }: FencedInput,
  options: ViaOptions & IdempotentOptions = {},
): Promise<FencedResult> {
  const acquired = await lineage.leases.acquire({ ...terms, assurance: "fenced" }, options);
  if (!acquired.allowed) return denied(acquired);
  const { lease } = acquired;
  const { effect, precondition } = terms;
  // With no evidence this can consume nothing, so it only ever finds an attempt that exists.
  const existing = () =>
    lineage.attempts.execute(lease, { effect, token: precondition.token }, options);
  if (lease.state === "consumed") return existing();

  const evidence = lineage.leases.evidence(lease, terms.authority);
  const { token, reads } = await reread();
  const done = await lineage.attempts.execute(lease, { effect, token, reads, evidence }, options);
  // Another worker with the same lease may have committed, and so moved the token, meanwhile.
  const overtaken = done.state === "denied" && done.code === "effect_mismatch";
  return overtaken && token !== precondition.token ? existing() : done;
}

/**
 * Checks a receipt with no network, against keys that you saved. With `effect`, also that the
 * receipt is for that effect. Read the `statement` that it returns, not one that came unsigned.
 *
 * @example const { valid } = await verifyReceipt(receipt.jws, savedKeys, { effect });
 */
export async function verifyReceipt(
  jws: string,
  trusted: KeySet,
  expected: { effect?: unknown } = {},
): Promise<Verification> {
  return (await import("#core/fencing/signature.ts")).verifyReceipt(jws, trusted, expected);
}

/**
 * As {@link verifyReceipt}, for the attestation of a commit that was not fenced.
 *
 * @example
 * const checked = await verifyAttestation(attestation.jws, savedKeys, { effect });
 * if (checked.valid) console.log(checked.statement.enforced, checked.statement.gateChecked);
 */
export async function verifyAttestation(
  jws: string,
  trusted: KeySet,
  expected: { effect?: unknown } = {},
): Promise<AttestationVerification> {
  return (await import("#core/fencing/signature.ts")).verifyAttestation(jws, trusted, expected);
}
