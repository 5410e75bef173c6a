// examples/cloudflare-workflow.mjs, on the Workflows engine of local workerd.
import { randomUUID } from "node:crypto";
import { Miniflare } from "miniflare";
import { expect, onTestFinished, test } from "vitest";
import { agentKeyOf, all, outcomesIn } from "#test/support/agents.ts";
import { bundleWorker } from "#test/support/bundle-worker.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();

test("it plans again after a change, and a step that runs again pays under the same key", async () => {
  const order = { refundableCents: 8000 };
  const sent = [];
  const shop = await startOrigin({
    "*": () => ({ body: JSON.stringify(order) }),
    "/refunds"({ headers }) {
      sent.push(headers["idempotency-key"]);
      return { status: sent.length === 1 ? 503 : 200, body: "{}" };
    },
  });
  const runtime = new Miniflare({
    cf: false,
    compatibilityDate: "2026-04-26",
    modules: [await bundleWorker("examples/cloudflare-workflow.mjs")],
    workflows: { REFUND: { name: "refund", className: "RefundWorkflow" } },
    bindings: {
      STILLHOLDS_URL: service.url,
      STILLHOLDS_KEY: await agentKeyOf(service),
      SHOP_URL: shop.url,
    },
  });
  onTestFinished(() => Promise.all([runtime.dispose(), shop.close()]));

  const orderId = randomUUID();
  const lineage = service.stillholds.lineage(`order-${orderId}`);
  const pending = () => all(lineage.approvals.list({ state: "pending" })).catch(() => []);
  const instance = await (await runtime.getBindings()).REFUND.create({ params: { orderId } });
  async function approve(cents, meanwhile) {
    await expect.poll(pending).toHaveLength(1);
    const [approval] = await pending();
    expect((await lineage.approvals.get(approval)).effect).toEqual({ orderId, cents });
    Object.assign(order, meanwhile);
    await lineage.approvals.approve(approval);
    await instance.sendEvent({ type: "decided", payload: {} });
  }
  await approve(8000, { refundableCents: 5000 });
  await approve(5000);

  await expect.poll(async () => (await instance.status()).output).toBe("paid");
  expect(sent).toEqual([expect.any(String), sent[0]]);
  expect(await outcomesIn(lineage)).toEqual(["done"]);
});
