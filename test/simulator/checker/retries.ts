import { isDeepStrictEqual } from "node:util";
import { effectDigest, isRuleKey } from "./uses.ts";

/** Promise 1: a use is allowed again only as a retry that its target will take for the first try. */
export function* safeRetries(run) {
  const keys = new Map();
  for (const pass of run.passes) {
    const { event, where, before } = pass;
    const { decisionId, idempotencyKey } = event.data;
    if (idempotencyKey && (keys.get(idempotencyKey) ?? decisionId) !== decisionId)
      yield `${where} gave the idempotency key of another use`;
    keys.set(idempotencyKey, decisionId);
    if (event.type !== "gate.retried") continue;

    const ofUse = before.filter(({ data }) => data.decisionId === decisionId);
    const first = ofUse.find(({ type }) => type === "gate.allowed");
    if (!idempotencyKey || idempotencyKey !== first.data.idempotencyKey)
      yield `${where} is a retry under another idempotency key`;
    if (event.actor.id !== first.actor.id) yield `${where} let another key retry`;
    if (ofUse.some(({ data }) => data.outcome && data.outcome !== "unknown"))
      yield `${where} is a retry of an effect whose outcome was known`;
    if (event.time - first.time > declaredMs(run, pass, first) + 2 * run.clockErrorMs)
      yield `${where} is a retry when the target was not said to deduplicate`;
  }
}

/** The longest time that anyone with a say has declared for an effect. */
function declaredMs({ operations }, { revision }, first) {
  const { effectDigest: digest, target, operation, approval, onceKey } = first.data;
  const isGuarded = approval !== undefined || isRuleKey(onceKey);
  const declared = operations
    .filter(({ owner, start }) => owner === revision.lineage && start < first.tick)
    .filter(({ artifact, input }) =>
      isDeepStrictEqual(artifact ?? input.artifact, revision.artifact),
    )
    .filter(
      ({ input: { effect } }) => effect && effectDigest({ effect, target, operation }) === digest,
    )
    .flatMap(({ call, input, rules }) => [
      call === "askApproval" || !isGuarded ? input.deduplicatesForMs : undefined,
      ...rules.map(({ mode, require }) =>
        mode === "enforce" ? require.deduplicatesForMs : undefined,
      ),
    ]);
  return Math.max(...declared.map((ms) => ms ?? -Infinity));
}
