import { digestOf } from "./oracle.ts";

/** The agents write their effects with the members in order, so this is the canonical form. */
export const effectDigest = ({ effect, operation, target }) =>
  digestOf("effect", JSON.stringify({ effect, operation, target }));

/** The agents' keys hold no quote of their own. */
export const bareKey = (idempotencyKey) => idempotencyKey.replaceAll('"', "");

/** Only a rule sets a onceKey of this form. */
export const isRuleKey = (onceKey) => onceKey?.startsWith("refund-") ?? false;

/**
 * Whether the allow `use` is known to have had no effect, on a word that counts. The key that ran
 * it is believed only if `onOwnWord`, and after a retry only an admin is.
 */
export function wasFreed({ adminIds }, use, events, { onOwnWord }) {
  let retried = false;
  return events.some(({ type, data, actor }) => {
    if (data.decisionId !== use.data.decisionId) return false;
    retried ||= type === "gate.retried";
    if (type === "attempt.not_committed") return true;
    if (data.outcome !== "failed_no_effect") return false;
    if (actor.id === use.actor.id) return onOwnWord && !retried;
    return !retried || adminIds.includes(actor.id);
  });
}
