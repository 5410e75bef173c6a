// A refund waits for approval while its order changes.
// Start `stillholds serve`, set STILLHOLDS_KEY, then: node examples/guard-refund.mjs
import { guard, Stillholds } from "stillholds";

const lineage = new Stillholds().lineage(`refunds-${crypto.randomUUID()}`);

// These two stand in for your order database and your payment provider.
const order = { id: "42", refundableCents: 8000 };
const payments = {
  async refund({ cents }, { idempotencyKey }) {
    console.log(`Paid ${cents} cents, with the idempotency key ${idempotencyKey}.`);
  },
};

const readOrder = async () => ({ value: { ...order } });
const action = { target: "payments", operation: "refund" };

const refund = guard(lineage, {
  ...action,
  facts: ({ orderId }) => ({ [`order:${orderId}`]: readOrder }),
  onceKey: ({ orderId }) => `refund:${orderId}`,
  run: (effect, { idempotencyKey }) => payments.refund(effect, { idempotencyKey }),
});

async function planRefund() {
  const reads = lineage.track();
  const { id, refundableCents } = await reads.observe("order:42", readOrder);
  const effect = { orderId: id, cents: refundableCents };
  const plan = await reads.publish({
    id: "refund:42",
    kind: "plan",
    payload: { why: "the parcel was damaged" },
    effects: [{ effect, ...action }],
  });
  console.log(`Asking for approval to refund ${effect.cents} cents.`);
  return { plan, effect };
}

async function onApproval({ plan, effect }) {
  const result = await refund(plan, effect);
  if (!result.allowed) console.log(`Not paid (${result.code}): ${result.detail}`);
}

const first = await planRefund();
order.refundableCents = 5000; // Support gives part of the money back in the meantime.
await onApproval(first);

const second = await planRefund();
await onApproval(second);
await onApproval(second); // The approval is delivered twice.
