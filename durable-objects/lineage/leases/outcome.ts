import { type Caller, hasScope } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import type { Lease } from "#core/schemas/lease.ts";
import { requireApproval } from "../approvals/rows.ts";
import { freeApproval } from "../approvals/use.ts";
import type { LineageContext } from "../context.ts";
import { recordDecision } from "../gate/record.ts";
import { contentOf } from "../graph/rows.ts";
import type { LeaseRow } from "../tables.ts";
import { freeOnceKey, requireLease, saveLease } from "./rows.ts";
import { leaseView } from "./view.ts";

/**
 * Keeps the caller's word on what became of an allowed effect. `unknown` can be revised, and so can
 * a `failed_no_effect` that freed nothing, by a key whose word counts.
 */
export function reportOutcome(
  context: LineageContext,
  { leaseId, outcome, note }: InputOf<LineageCalls["reportOutcome"]>,
  caller: Caller,
): { lease: Lease } {
  return context.transact(caller, () => {
    const lease = requireLease(context, leaseId);
    const { decisionId, usage } = lease;
    const refuse = (why: string) => new Refusal("outcome_conflict", why);
    if (lease.assurance === "fenced")
      throw refuse(
        "A fenced lease's outcome comes from its attempt. Record a result, or recover it.",
      );
    if (decisionId === null) throw refuse("The lease has allowed nothing, so it has no outcome.");
    const isAdmin = hasScope(caller, "admin");
    const isApprover = approves(context, lease, caller);
    if (caller.id !== lease.consumedBy && !isAdmin && !isApprover) {
      throw new Refusal(
        "forbidden",
        "Only the key that was allowed the effect, or an admin, may report its outcome. Under an approval or a rule's onceKey, an approver may too.",
      );
    }
    // The key that ran the effect is the agent, whatever its scopes. A refusal of a second try says
    // nothing of the first, so after a retry it takes an admin.
    const wordCounts = caller.id !== lease.consumedBy && (isAdmin || !usage?.retries);
    if (!(usage?.kept && wordCounts)) {
      if (lease.outcome === outcome) return { lease: leaseView(context, lease) };
      if ((lease.outcome ?? "unknown") !== "unknown")
        throw refuse(`The outcome was already reported as ${lease.outcome}.`);
    }

    const failed = outcome === "failed_no_effect";
    const kept = (failed && !free(context, lease, decisionId, wordCounts)) || undefined;
    const reported = { ...lease, outcome, usage: usage && { ...usage, kept } };
    saveLease(context, reported);
    recordDecision(context, "outcome.reported", decisionId, {
      leaseId,
      outcome,
      note,
      onceKey: lease.onceKey ?? undefined,
      kept,
    });
    return { lease: leaseView(context, reported) };
  });
}

/** Whether the caller stands as an approver to a lease that used an approval, or a rule's onceKey. */
function approves(context: LineageContext, { usage, revision }: LeaseRow, caller: Caller): boolean {
  if (!hasScope(caller, "approve") || !(usage?.approval || usage?.ruleOnceKey)) return false;
  const record = usage.approval && requireApproval(context, usage.approval.id).record;
  const agents = record
    ? [record.askedBy, ...record.publishedBy]
    : (contentOf(context, { id: revision }).publishers ?? []);
  return agents.every(({ id }) => id !== caller.id);
}

/**
 * Frees what the lease used up. The agent's own word frees only its own onceKey, before any retry.
 *
 * @returns Whether nothing is left in use.
 */
function free(
  context: LineageContext,
  lease: LeaseRow,
  decisionId: string,
  wordCounts: boolean,
): boolean {
  const { approval, ruleOnceKey, retries } = lease.usage ?? {};
  const keepsOnceKey = !wordCounts && lease.onceKey !== null && Boolean(ruleOnceKey || retries);
  if (!keepsOnceKey) freeOnceKey(context, lease);
  if (approval && wordCounts) freeApproval(context, approval.id, decisionId, lease);
  return !keepsOnceKey && (wordCounts || !approval);
}
