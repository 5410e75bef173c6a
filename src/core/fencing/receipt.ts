import * as z from "zod";
import { usedApproval } from "../schemas/approval.ts";
import { factRef } from "../schemas/observation.ts";
import { type BoundPrecondition, FENCED_MECHANISMS } from "../schemas/precondition.ts";
import { type Attempt, type Outcome, witness } from "./attempt.ts";

export const RECEIPT_VERSION = 1;

/** What a receipt and an attestation both say of a commit. */
export const commitShape = {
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
  approval: usedApproval.optional(),
  adapter: z.string(),
  witness,
  commitId: z.string(),
  preparedAt: z.iso.datetime(),
  deadline: z.iso.datetime(),
  recordedAt: z.iso.datetime(),
};
export type DescribedCommit = z.infer<z.ZodObject<typeof commitShape>>;

/** What a receipt says. Loose, so that a verifier shows members added after its release. */
export const statement = z.looseObject({
  version: z.literal(RECEIPT_VERSION),
  assurance: z.literal("fenced"),
  ...commitShape,
  protects: z.array(factRef),
  mechanism: z.enum(FENCED_MECHANISMS),
});
export type Statement = z.infer<typeof statement>;

/** Only `jws` is proof. `statement` is its payload, repeated for reading. */
export const receipt = z.object({ jws: z.string(), statement }).meta({ id: "Receipt" });
export type Receipt = z.infer<typeof receipt>;

const UNCOMMITTED = ["outcome_unknown", "not_committed", "disputed"] as const;
export type Uncommitted = (typeof UNCOMMITTED)[number];

/** Why a commit is not fenced. */
export const SHORTFALLS = ["ordinary_target", "partial_coverage", "not_deduplicated"] as const;
type Shortfall = (typeof SHORTFALLS)[number];

export const WITHHELD_REASONS = [...UNCOMMITTED, ...SHORTFALLS] as const;
export type Withheld = (typeof WITHHELD_REASONS)[number];

export const WITHHELD: Record<Withheld, string> = {
  outcome_unknown: "The attempt has no outcome yet. Recover it first.",
  not_committed: "The target did not run the effect.",
  disputed: "The target gave two outcomes that contradict each other.",
  ordinary_target: "The effect committed, but its target does not follow the wire profile.",
  partial_coverage: "The effect committed, but its token did not protect every fact it rested on.",
  not_deduplicated: "The effect committed, but its target does not promise to run it only once.",
};

type Commit = Extract<Outcome, { outcome: "committed" }>;

export function commitOf({ state, outcome }: Attempt): Commit | Uncommitted {
  if (state === "disputed") return "disputed";
  if (!outcome) return "outcome_unknown";
  return outcome.outcome === "committed" ? outcome : "not_committed";
}

export function shortfallsOf(precondition: BoundPrecondition): Shortfall[] {
  const applies = {
    ordinary_target: precondition.mechanism === "ordinary",
    partial_coverage: precondition.coverage !== "full",
    not_deduplicated: precondition.replay !== "deduplicated",
  };
  return SHORTFALLS.filter((shortfall) => applies[shortfall]);
}

/** The one statement that an attempt earns, or why it earns none. */
export function deriveStatement(attempt: Attempt): Statement | Withheld {
  const commit = commitOf(attempt);
  if (typeof commit === "string") return commit;
  const { mechanism, protects } = attempt.precondition;
  if (mechanism === "ordinary") return "ordinary_target";
  const [shortfall] = shortfallsOf(attempt.precondition);
  if (shortfall) return shortfall;
  const described = describeCommit(attempt, commit);
  return { version: RECEIPT_VERSION, assurance: "fenced", ...described, protects, mechanism };
}

export function describeCommit(attempt: Attempt, commit: Commit): DescribedCommit {
  return {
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
    tokenDigest: attempt.precondition.tokenDigest,
    ...(attempt.approval && { approval: attempt.approval }),
    adapter: attempt.precondition.adapter,
    witness: commit.witness,
    commitId: commit.commitId,
    preparedAt: attempt.preparedAt,
    deadline: attempt.deadline,
    recordedAt: commit.recordedAt,
  };
}
