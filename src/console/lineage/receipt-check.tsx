import { StillholdsError } from "#client/error.ts";
import { verifyAttestation, verifyReceipt } from "#client/fenced.ts";
import type { Attempt, Attested, CallOptions, KeySet, Lineage, Statement } from "#client/index.ts";
import { factName } from "#core/describe.ts";
import { describeAttested } from "#core/fencing/describe-attested.ts";
import { Badge } from "../ui/badge.tsx";

export type ReceiptCheck =
  | {
      state: "verified";
      jws: string;
      statement: Statement | Attested;
      keyId: string;
      keyRetiredAt?: string;
    }
  | { state: "invalid" | "unchecked" | "none"; detail: string; jws?: string };

/** Fetches an attempt's receipt, or else its attestation, and checks it here in the browser. */
export async function checkReceipt(
  lineage: Lineage,
  attempt: Attempt,
  keys: KeySet,
  options: CallOptions,
): Promise<ReceiptCheck> {
  const signed = await signedText(lineage, attempt, options);
  if (signed.state) return signed;
  const { jws, verify } = signed;
  const checked = await verify(jws, keys).catch(() => undefined);
  if (!checked) {
    const detail = "This browser could not check it. That needs HTTPS or localhost, and Ed25519.";
    return { state: "unchecked", detail, jws };
  }
  if (!checked.valid) return { state: "invalid", detail: checked.detail, jws };
  if (checked.statement.attemptId !== attempt.id)
    return { state: "invalid", detail: "The signature is good, but for another attempt.", jws };
  return { ...checked, state: "verified", jws };
}

async function signedText({ attempts }: Lineage, attempt: Attempt, options: CallOptions) {
  const lacks = (error: unknown, code: string): error is StillholdsError =>
    error instanceof StillholdsError && error.code === code;
  try {
    return { jws: (await attempts.receipt(attempt, options)).jws, verify: verifyReceipt };
  } catch (error) {
    if (!lacks(error, "no_receipt")) throw error;
  }
  try {
    return { jws: (await attempts.attestation(attempt, options)).jws, verify: verifyAttestation };
  } catch (error) {
    if (!lacks(error, "no_attestation")) throw error;
    return { state: "none", detail: error.message } as const;
  }
}

const BADGES = {
  verified: { status: "signature verified", tone: "good" },
  attested: { status: "attestation verified", tone: "plain" },
  invalid: { status: "not valid", tone: "bad" },
  unchecked: { status: "not checked", tone: "warn" },
  none: { status: "no receipt", tone: "plain" },
} as const;

export function Signature({ check }: { check: ReceiptCheck }) {
  const said = check.state === "verified" ? check.statement : undefined;
  const attested = said?.assurance === "attested" && describeAttested(said, factName);
  return (
    <>
      <Badge {...BADGES[attested ? "attested" : check.state]} />
      {attested && (
        <p class="dim">
          Not fenced, so no receipt. The target enforced {attested.enforced}. Only the gate checked{" "}
          {attested.gateChecked}.
        </p>
      )}
      {check.state !== "verified" && <p class="dim">{check.detail}</p>}
      {check.state === "verified" && check.keyRetiredAt && (
        <p class="dim">By a key that is now retired.</p>
      )}
    </>
  );
}

export const witnessOf = ({ witness }: Statement | Attested) =>
  witness.kind === "service" ? "the service" : `the key ${witness.keyId}`;

/** Saves the signed text, which `stillholds receipt verify` or `attestation verify` reads. */
export function SaveReceipt({ attemptId, jws }: { attemptId: string; jws: string }) {
  return (
    <a
      class="word"
      download={`${attemptId}.jws`}
      href={`data:application/jose,${encodeURIComponent(jws)}`}
    >
      Save
    </a>
  );
}
