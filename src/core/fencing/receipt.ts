import * as z from "zod";
import { usedApproval } from "../schemas/approval.ts";
import { factRef } from "../schemas/observation.ts";
import { MECHANISMS } from "../schemas/precondition.ts";
import { type Attempt, witness } from "./attempt.ts";

export const RECEIPT_VERSION = 1;

/** What a receipt says. Loose, so that a verifier shows members added after its release. */
export const statement = z.looseObject({
  version: z.literal(RECEIPT_VERSION),
  assurance: z.literal("fenced"),
  lineage: z.string(),
  attemptId: z.string(),
  leaseId: z.string(),
  decisionId: z.string(),
  reference: z.string().optional(),
  artifact: z.object({ id: z.string(), revision: z.int() }),
  target: z.string(),
  operation: z.string(),
  effectDigest: z.string(),
  closureDigest: z.string(),
  requestDigest: z.string(),
  tokenDigest: z.string(),
  protects: z.array(factRef),
  approval: usedApproval.optional(),
  adapter: z.string(),
  mechanism: z.enum(MECHANISMS),
  witness,
  commitId: z.string(),
  preparedAt: z.iso.datetime(),
  deadline: z.iso.datetime(),
  recordedAt: z.iso.datetime(),
});
export type Statement = z.infer<typeof statement>;

/** Only `jws` is proof. `statement` is its payload, repeated for reading. */
export const receipt = z.object({ jws: z.string(), statement }).meta({ id: "Receipt" });
export type Receipt = z.infer<typeof receipt>;

export const WITHHELD_REASONS = [
  "outcome_unknown",
  "not_committed",
  "disputed",
  "partial_coverage",
  "not_deduplicated",
] as const;
export type Withheld = (typeof WITHHELD_REASONS)[number];

export const WITHHELD: Record<Withheld, string> = {
  outcome_unknown: "The attempt has no outcome yet. Recover it first.",
  not_committed: "The target did not run the effect.",
  disputed: "The target gave two outcomes that contradict each other.",
  partial_coverage: "The effect committed, but its token did not protect every fact it rested on.",
  not_deduplicated: "The effect committed, but its target does not promise to run it only once.",
};

/** The one statement that an attempt earns, or why it earns none. */
export function deriveStatement(attempt: Attempt): Statement | Withheld {
  const { outcome, precondition } = attempt;
  if (attempt.state === "disputed") return "disputed";
  if (!outcome) return "outcome_unknown";
  if (outcome.outcome !== "committed") return "not_committed";
  if (precondition.coverage !== "full") return "partial_coverage";
  if (precondition.replay !== "deduplicated") return "not_deduplicated";
  return {
    version: RECEIPT_VERSION,
    assurance: "fenced",
    lineage: attempt.lineage,
    attemptId: attempt.id,
    leaseId: attempt.leaseId,
    decisionId: attempt.decisionId,
    ...(attempt.reference !== undefined && { reference: attempt.reference }),
    artifact: attempt.artifact,
    target: attempt.target,
    operation: attempt.operation,
    effectDigest: attempt.effectDigest,
    closureDigest: attempt.closureDigest,
    requestDigest: attempt.requestDigest,
    tokenDigest: precondition.tokenDigest,
    protects: precondition.protects,
    ...(attempt.approval && { approval: attempt.approval }),
    adapter: precondition.adapter,
    mechanism: precondition.mechanism,
    witness: outcome.witness,
    commitId: outcome.commitId,
    preparedAt: attempt.preparedAt,
    deadline: attempt.deadline,
    recordedAt: outcome.recordedAt,
  };
}
