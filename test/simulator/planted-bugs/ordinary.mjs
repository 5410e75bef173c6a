import { bug, LINEAGE } from "./bug.mjs";

const FENCING = "src/core/fencing";
const needs = ["ordinary"];

/** Ordinary targets, and attestations. */
export const ORDINARY = [
  bug(
    "promise 5",
    "resend to an ordinary target that does not deduplicate",
    `${FENCING}/transitions.ts`,
    'attempt.precondition.replay === "deduplicated" &&',
    '(ordinary || attempt.precondition.replay === "deduplicated") &&',
    { needs },
  ),
  bug(
    "promise 1",
    "resend under an idempotency key that the target has forgotten",
    `${FENCING}/transitions.ts`,
    "(!ordinary || remembersKey(attempt, nowMs))",
    "true",
    { needs },
  ),
  bug(
    "promise 1",
    "give each ordinary send its own idempotency key",
    "src/worker/fencing/ordinary-adapter.ts",
    "const headers = await headersOf(request, options, ports.now());",
    `const headers = await headersOf(request, options, ports.now());
     if (headers["idempotency-key"]) headers["idempotency-key"] += ports.now();`,
    { needs },
  ),
  bug(
    "promise 5",
    "believe an ordinary refusal after a send of unknown fate",
    `${FENCING}/transitions.ts`,
    'if (attempt.state !== "prepared" || attempt.sends > 1) {',
    'if (moved && (attempt.state !== "prepared" || attempt.sends > 1)) {',
    { needs },
  ),
  bug(
    "promise 5",
    "take an ordinary answer that is not listed for a refusal",
    `${FENCING}/ordinary-answer.ts`,
    'return unknownFate("unexpected_status", status);',
    'return { outcome: "refused", status };',
    { needs },
  ),
  bug(
    "promise 5",
    "send under a token that is not the pinned version",
    `${LINEAGE}/gate/reads.ts`,
    '!narrowing && !isToken(version ?? "", tokenDigest)',
    "false",
    { needs },
  ),
  bug(
    "promise 5",
    "give a receipt for an ordinary commit",
    `${FENCING}/receipt.ts`,
    `if (mechanism === "ordinary") return "ordinary_target";
  const [shortfall] = shortfallsOf(attempt.precondition);`,
    'const [shortfall] = shortfallsOf({ ...attempt.precondition, mechanism: "custom" });',
    { needs },
  ),
  bug(
    "promise 5",
    "sign an attestation with a receipt's type",
    `${FENCING}/signature.ts`,
    "sign(ATTESTATION.typ, statement, key)",
    "sign(RECEIPT.typ, statement, key)",
    { needs },
  ),
  bug(
    "promise 5",
    "attest that the target enforced what only the gate checked",
    `${FENCING}/attestation.ts`,
    "enforced: precondition.protects,",
    "enforced: [...precondition.protects, ...unprotected],",
    { needs },
  ),
  bug(
    "promise 5",
    "leave a source's fact out of an attestation",
    `${LINEAGE}/attempts/bind.ts`,
    "!protectedIds.has(factId(fact))",
    "!fact.source && !protectedIds.has(factId(fact))",
    { needs },
  ),
];
