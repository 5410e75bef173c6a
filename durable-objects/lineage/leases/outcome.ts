import { type Caller, hasScope } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import type { Lease } from "#core/schemas/lease.ts";
import type { LineageContext } from "../context.ts";
import { recordDecision } from "../gate/record.ts";
import { freeOnceKey, requireLease, saveLease } from "./rows.ts";
import { leaseView } from "./view.ts";

/** Keeps the caller's word on what became of an allowed effect. Only `unknown` can be revised. */
export function reportOutcome(
  context: LineageContext,
  { leaseId, outcome, note }: InputOf<LineageCalls["reportOutcome"]>,
  caller: Caller,
): { lease: Lease } {
  return context.transact(caller, () => {
    const lease = requireLease(context, leaseId);
    const refuse = (why: string) => new Refusal("outcome_conflict", why);
    if (lease.assurance === "fenced")
      throw refuse(
        "A fenced lease's outcome comes from its attempt. Record a result, or recover it.",
      );
    if (lease.decisionId === null)
      throw refuse("The lease has allowed nothing, so it has no outcome.");
    if (caller.id !== lease.consumedBy && !hasScope(caller, "admin")) {
      throw new Refusal(
        "forbidden",
        "Only the key that was allowed the effect, or an admin, may report its outcome.",
      );
    }
    if (lease.outcome === outcome) return { lease: leaseView(context, lease) };
    if ((lease.outcome ?? "unknown") !== "unknown")
      throw refuse(`The outcome was already reported as ${lease.outcome}.`);

    const reported = { ...lease, outcome };
    saveLease(context, reported);
    if (outcome === "failed_no_effect") freeOnceKey(context, lease);
    recordDecision(context, "outcome.reported", lease.decisionId, {
      leaseId,
      outcome,
      note,
      onceKey: lease.onceKey ?? undefined,
    });
    return { lease: leaseView(context, reported) };
  });
}
