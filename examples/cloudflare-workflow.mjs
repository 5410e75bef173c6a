// A Cloudflare Workflow that waits for a person to approve a refund, and plans again if the order changes.
// docs/cloudflare-workflows.md has its bindings.
import { WorkflowEntrypoint } from "cloudflare:workers";
import { guard, Stillholds } from "stillholds";

const STALE = ["lease_stale", "artifact_stale"];

function refundsOf({ STILLHOLDS_URL: url, STILLHOLDS_KEY: key, SHOP_URL }) {
  const stillholds = new Stillholds({ url, key });
  async function shop(path, init) {
    const response = await fetch(`${SHOP_URL}/${path}`, init);
    if (!response.ok) throw new Error(`The shop answered ${response.status}.`);
    return response.json();
  }
  const readOrder = async (id) => ({ value: await shop(`orders/${encodeURIComponent(id)}`) });
  const lineageOf = ({ orderId }) => stillholds.lineage(`order-${orderId}`);
  const action = { target: "payments", operation: "refund" };

  const refund = guard(lineageOf, {
    ...action,
    facts: ({ orderId }) => ({ order: () => readOrder(orderId) }),
    onceKey: () => "refund",
    approval: true,
    // A step that fails runs again. The gate then allows the same idempotency key again, and no other.
    deduplicatesForMs: 3_600_000,
    retries: 0,
    run: (effect, { idempotencyKey }) =>
      shop("refunds", {
        method: "POST",
        headers: { "idempotency-key": idempotencyKey },
        body: JSON.stringify(effect),
      }),
  });

  async function plan(orderId) {
    const reads = lineageOf({ orderId }).track();
    const order = await reads.observe("order", () => readOrder(orderId));
    const effect = { orderId, cents: order.refundableCents };
    const effects = [{ ...action, effect }];
    const { id, revision } = await reads.publish({
      id: "refund",
      kind: "plan",
      payload: {},
      effects,
    });
    return { artifact: { id, revision }, effect };
  }
  return { plan, refund };
}

export class RefundWorkflow extends WorkflowEntrypoint {
  async run({ payload: { orderId } }, step) {
    const { plan, refund } = refundsOf(this.env);
    const retries = { limit: 5, delay: "1 second", backoff: "exponential" };
    let planned;
    for (let round = 1; ; round++) {
      planned ??= await step.do(`plan ${round}`, () => plan(orderId));
      // The gate and the effect share a step. A step's result is stored, and a stored allow grows old.
      const code = await step.do(`refund ${round}`, { retries }, async () => {
        const result = await refund(planned.artifact, planned.effect);
        return result.allowed ? "paid" : result.code;
      });
      if (STALE.includes(code)) planned = undefined;
      else if (code !== "approval_required") return code;
      // The event only wakes the workflow, and so does the timeout. The gate says who has approved.
      else
        await step
          .waitForEvent(`wait ${round}`, { type: "decided", timeout: "1 hour" })
          .catch(() => {});
    }
  }
}
