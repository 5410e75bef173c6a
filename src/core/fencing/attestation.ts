import * as z from "zod";
import { factRef } from "../schemas/observation.ts";
import { MECHANISMS, REPLAY_ASSURANCES } from "../schemas/precondition.ts";
import type { Attempt } from "./attempt.ts";
import {
  commitOf,
  commitShape,
  describeCommit,
  SHORTFALLS,
  shortfallsOf,
  type Uncommitted,
} from "./receipt.ts";

export const ATTESTATION_VERSION = 1;

/** What an attestation says. It has no `protects`, and another `assurance`, so it cannot be read as a receipt. */
export const attested = z.looseObject({
  version: z.literal(ATTESTATION_VERSION),
  assurance: z.literal("attested"),
  notFenced: z.array(z.enum(SHORTFALLS)).describe("Every reason why it is no receipt."),
  ...commitShape,
  mechanism: z.enum(MECHANISMS),
  replay: z.enum(REPLAY_ASSURANCES),
  enforced: z.array(factRef).describe("The facts that the target held to the token."),
  gateChecked: z.array(factRef).describe("Facts that only the gate checked, before the send."),
  gateCheckedCount: z.int().describe("How many of those there were. The list may be shorter."),
});
export type Attested = z.infer<typeof attested>;

/** Only `jws` is proof. `statement` is its payload, repeated for reading. */
export const attestation = z
  .object({ jws: z.string(), statement: attested })
  .meta({ id: "Attestation" });
export type Attestation = z.infer<typeof attestation>;

/** The one statement that a commit without a receipt earns, or why this attempt is not one. */
export function deriveAttested(attempt: Attempt): Attested | Uncommitted | "has_receipt" {
  const commit = commitOf(attempt);
  if (typeof commit === "string") return commit;
  const { precondition, unprotected = [] } = attempt;
  const notFenced = shortfallsOf(precondition);
  if (notFenced.length === 0) return "has_receipt";
  return {
    version: ATTESTATION_VERSION,
    assurance: "attested",
    notFenced,
    ...describeCommit(attempt, commit),
    mechanism: precondition.mechanism,
    replay: precondition.replay,
    enforced: precondition.protects,
    gateChecked: unprotected,
    gateCheckedCount: precondition.unprotectedCount,
  };
}
