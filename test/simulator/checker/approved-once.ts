import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";
import { enforcedOn } from "./rules-met.ts";
import { wasFreed } from "./uses.ts";

/**
 * Promise 7: where approval is asked for or required, nothing is allowed without it, and it allows
 * its one effect once. That the plan still holds is the second promise.
 */
export function* approvedOnce(run) {
  for (const pass of run.passes) {
    const { event, where, remembered } = pass;
    const use = useOf(pass);
    // A use that was allowed before anyone asked is not allowed again afterwards either.
    if (!remembered.some((one) => one.type === "approval.asked" && isOfEffect(one, use))) continue;
    const steps = stepsOf(pass);
    const asked = steps.findLast(({ type }) => type === "approval.asked");
    if (approversOf(pass).size === 0) {
      yield `${where} had no approval, though one was asked for that effect`;
      continue;
    }
    const ending = steps.find(({ type }) => /rejected|withdrawn/.test(type));
    if (ending) yield `${where} came after ${ending.type}`;
    if (event !== use) continue;

    const openMs = Date.parse(asked.data.approval.expiresAt) - asked.at;
    if (event.time - asked.time > openMs + 2 * run.clockErrorMs)
      yield `${where} came after its approval expired`;
    const earlier = remembered.find(
      (one) =>
        one.type === "gate.allowed" &&
        one.tick > asked.tick &&
        isSameAct(one.data, event.data) &&
        !wasFreed(run, one, remembered, { onOwnWord: false }),
    );
    if (earlier) yield `${where} used the approval that event ${earlier.seq} had used`;
  }

  for (const { call } of run.allows) {
    const needed = Math.max(0, ...enforcedOn(call).map(({ require }) => require.approvals ?? 0));
    if (needed === 0) continue;
    const leaseId = call.answer?.leaseId ?? call.input.leaseId;
    const pass = run.passes.findLast((one) => one.leaseId === leaseId && one.event.tick < call.end);
    const given = approversOf(pass).size;
    if (given < needed)
      yield `${describe(call)} had ${given} of the ${needed} approvers that a rule needs`;
  }
}

/** The event that consumed a pass's lease. A validation, or that event itself, stands for its own. */
function useOf({ event, leaseId, before }) {
  return (
    before.find(({ type, data }) => type === "gate.allowed" && data.leaseId === leaseId) ?? event
  );
}

const isOfEffect = (step, use) => step.data.approval.effectDigest === use.data.effectDigest;

const isSameAct = (one, other) =>
  one.effectDigest === other.effectDigest && isDeepStrictEqual(one.artifact, other.artifact);

/** What was done about approving a pass's effect on its revision, since the last restore, and before its use. */
function stepsOf(pass) {
  const use = useOf(pass);
  const { before } = pass;
  const since = before.findLast(({ type }) => /^lineage\.(restored|deleted)/.test(type))?.tick ?? 0;
  return before.filter(
    ({ type, data, tick }) =>
      type.startsWith("approval.") &&
      tick > since &&
      tick < use.tick &&
      isSameAct(data.approval, use.data),
  );
}

/** The keys that approved, other than those that published the revision, asked, or use the approval. */
function approversOf(pass) {
  const steps = stepsOf(pass);
  const actorsOf = (kind) =>
    steps.filter(({ type }) => kind.test(type)).map(({ actor }) => actor.id);
  const askers = actorsOf(/asked/);
  const approvers = new Set(askers.length > 0 ? actorsOf(/approved|endorsed/) : []);
  for (const id of [...askers, useOf(pass).actor.id]) approvers.delete(id);
  for (let one = pass.revision; one; one = one.origin) approvers.delete(one.event.actor.id);
  return approvers;
}
