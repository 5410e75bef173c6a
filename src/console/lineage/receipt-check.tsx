import { StillholdsError } from "#client/error.ts";
import { verifyReceipt } from "#client/fenced.ts";
import type { Attempt, CallOptions, KeySet, Lineage, Statement } from "#client/index.ts";
import { Badge } from "../ui/badge.tsx";

export type ReceiptCheck =
  | { state: "verified"; jws: string; statement: Statement; keyId: string; keyRetiredAt?: string }
  | { state: "invalid" | "unchecked" | "none"; detail: string; jws?: string };

/** Fetches an attempt's receipt and checks it here in the browser. */
export async function checkReceipt(
  lineage: Lineage,
  attempt: Attempt,
  keys: KeySet,
  options: CallOptions,
): Promise<ReceiptCheck> {
  let jws: string;
  try {
    ({ jws } = await lineage.attempts.receipt(attempt, options));
  } catch (error) {
    if (error instanceof StillholdsError && error.code === "no_receipt")
      return { state: "none", detail: error.message };
    throw error;
  }
  const checked = await verifyReceipt(jws, keys).catch(() => undefined);
  if (!checked) {
    const detail = "This browser could not check it. That needs HTTPS or localhost, and Ed25519.";
    return { state: "unchecked", detail, jws };
  }
  if (!checked.valid) return { state: "invalid", detail: checked.detail, jws };
  if (checked.statement.attemptId !== attempt.id)
    return { state: "invalid", detail: "The signature is good, but for another attempt.", jws };
  return { ...checked, state: "verified", jws };
}

const BADGES = {
  verified: { status: "signature verified", tone: "good" },
  invalid: { status: "not valid", tone: "bad" },
  unchecked: { status: "not checked", tone: "warn" },
  none: { status: "no receipt", tone: "plain" },
} as const;

export function Signature({ check }: { check: ReceiptCheck }) {
  return (
    <>
      <Badge {...BADGES[check.state]} />
      {check.state !== "verified" && <p class="dim">{check.detail}</p>}
      {check.state === "verified" && check.keyRetiredAt && (
        <p class="dim">By a key that is now retired.</p>
      )}
    </>
  );
}

export const witnessOf = ({ witness }: Statement) =>
  witness.kind === "service" ? "the service" : `the key ${witness.keyId}`;

/** Saves the signed text, which `stillholds receipt verify` reads. */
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
