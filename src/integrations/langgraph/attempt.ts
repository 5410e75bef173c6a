import { hasCode } from "#client/has-code.ts";
import type { Lease } from "#core/schemas/lease.ts";
import { currentLease, RENEWALS, stopFor, withdraw } from "./leasing.ts";
import { askRecovery } from "./prompt.ts";
import { concluded, type Stop, stopped } from "./result.ts";
import { boundTerms, follow, goTo, type Run, stop, type Terms } from "./run.ts";
import type { Update } from "./state.ts";

export async function reread(run: Run): Promise<Update> {
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  const { token } = await run.options.reread(run.request, run.config);
  return token === terms.precondition.token
    ? goTo(run, "lease")
    : stop(run, { cause: "token_moved" });
}

export async function lease(run: Run): Promise<Update> {
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  const held = await currentLease(run, terms);
  if ("lease" in held) return goTo(run, "execute", { leaseId: held.lease.id, round: held.round });
  // A rule wants an approval that nobody has asked for, or more approvers than it has.
  const mustWait =
    held.cause === "approval_required" && (held.approval?.state ?? "pending") === "pending";
  return mustWait ? goTo(run, "wait") : stop(run, held);
}

/** Evidence must be newer than its lease and only seconds old, so it is taken here and never stored. */
async function sendOnce(run: Run, terms: Terms, lease: Lease): Promise<Update | Stop> {
  const { lineage, options } = run;
  if (lease.state === "consumed") return { cause: "lease_consumed" };
  const evidence = lineage.leases.evidence(lease, options.authority);
  const fresh = await options.reread(run.request, run.config);
  const { token, reads, observedAt = evidence.observedAt } = fresh;
  if (token !== terms.precondition.token) return { cause: "token_moved" };
  const input = { effect: terms.effect, token, reads, evidence: { ...evidence, observedAt } };
  try {
    const done = await lineage.attempts.execute(lease, input, { via: options.via });
    return done.state === "denied" ? stopFor(done) : follow(run, done);
  } catch (error) {
    const made = hasCode(error, "attempt_indeterminate") && (await lineage.attempts.find(lease));
    if (made) return follow(run, made);
    throw error;
  }
}

export async function execute(run: Run): Promise<Update> {
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  for (let count = 1; ; count++) {
    const held = await currentLease(run, terms);
    if ("cause" in held) return stop(run, held);
    const { lease, round } = held;
    const leased = { ...run, progress: { ...run.progress, leaseId: lease.id, round } };
    const sent = await sendOnce(leased, terms, lease);
    if (!("cause" in sent)) return sent;
    if (sent.cause === "lease_expired" && count < RENEWALS) continue;
    await withdraw(leased, terms);
    return stop(leased, sent);
  }
}

/** Nothing reaches the target from here without a yes. */
export async function recover(run: Run): Promise<Update> {
  const { lineage, options } = run;
  const { leaseId } = run.progress;
  if (leaseId === undefined) return { fencedResult: stopped({ cause: "malformed" }) };
  const known = await lineage.attempts.get(lineage.attempts.idOf(leaseId));
  const fencedResult = concluded(known);
  if (fencedResult) return { fencedResult };

  const { id: attemptId, decisionId } = known.attempt;
  const agreed = askRecovery(run, attemptId);
  if (agreed === undefined) return goTo(run, "recover", { askAgain: true });
  if (!agreed)
    return { fencedResult: stopped({ cause: "recovery_declined", attemptId, decisionId }) };
  const terms = options.resend ? await boundTerms(run) : undefined;
  const resend =
    terms && "effect" in terms
      ? { effect: terms.effect, token: terms.precondition.token }
      : undefined;
  return follow(run, await lineage.attempts.recover(attemptId, { resend, via: options.via }));
}
