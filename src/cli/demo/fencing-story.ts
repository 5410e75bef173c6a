import { executeFenced, type FencedResult, Stillholds, verifyReceipt } from "#client/index.ts";
import type { Stage } from "./narrator.ts";
import { startShop } from "./shop.ts";

const effect = { amount: 25 };

/** An order changes between the allow and the write, and then an answer is lost. */
export async function fencingStory(stage: Stage): Promise<void> {
  const target = await startShop();
  try {
    await tell(stage, target);
  } finally {
    target.close();
  }
}

async function tell(
  { stillholds, narrator }: Stage,
  { shop, url }: Awaited<ReturnType<typeof startShop>>,
) {
  await stillholds.adapters.put("shop", {
    runsIn: "service",
    replay: "deduplicated",
    targets: [{ url, protects: [{ key: "order" }] }],
  });
  const { key } = await stillholds.keys.create({
    name: "refund-agent",
    scopes: ["read", "observe", "publish", "gate", "authority:shop"],
  });
  const lineage = new Stillholds({ url: stillholds.transport.url, key }).lineage("refunds");
  const readOrder = async () => {
    const response = await fetch(url);
    const token = response.headers.get("etag") ?? "";
    return { token, version: `v${token.slice(1, -1)}`, value: await response.json() };
  };
  const refund = async () => {
    const reads = lineage.track();
    const order = await readOrder();
    await reads.observe("order", () => order);
    const artifact = await reads.publish({ id: "refund-plan", kind: "plan", payload: effect });
    return executeFenced(lineage, {
      artifact,
      effect,
      target: url,
      operation: "refund",
      onceKey: "refund:order-7",
      precondition: { adapter: "shop", token: order.token },
      authority: "shop",
      async reread() {
        const { token, version } = await readOrder();
        return { token, reads: [{ key: "order", version }] };
      },
    });
  };
  const showAttempt = (done: FencedResult, expected: FencedResult["state"]) => {
    const said = done.state === "denied" ? done.detail : `${done.attempt.id} is ${done.state}`;
    narrator.show("attempt", said, done.state, expected);
  };
  const showShop = (said: string, status: number, refunds: number) =>
    narrator.show(
      "shop",
      `${said} ${shop.lastStatus}; refunds made: ${shop.refunds}`,
      [shop.lastStatus, shop.refunds],
      [status, refunds],
    );

  narrator.step(
    'A refund is allowed at ETag "41". On its way to the shop, the order moves to "42"',
  );
  shop.beforeRequest = () => {
    shop.version = 42;
  };
  showAttempt(await refund(), "not_committed");
  showShop("answered", 412, 0);

  narrator.step("The agent plans again. The shop commits, and its answer is lost");
  Object.assign(shop, { beforeRequest() {}, dropAnswer: true });
  const lost = await refund();
  showAttempt(lost, "indeterminate");
  showShop("never delivered its", 200, 1);
  if (lost.state === "denied") return;

  narrator.step("Recovery sends the same attempt again: one refund, one receipt");
  shop.dropAnswer = false;
  const recovered = await lineage.attempts.recover(lost.attempt, {
    resend: { effect, token: '"42"' },
  });
  showAttempt(recovered, "committed");
  showShop("repeated its", 200, 1);
  const { jws } = await lineage.attempts.receipt(lost.attempt);
  const check = await verifyReceipt(jws, await stillholds.adapters.signingKeys(), { effect });
  const said = check.valid
    ? `signature verified, for commit ${check.statement.commitId}`
    : check.detail;
  narrator.show("receipt", said, [check.valid, jws], [true, recovered.receipt?.jws]);
}
