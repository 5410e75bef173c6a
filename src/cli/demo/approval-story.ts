import { guard, Stillholds } from "#client/index.ts";
import { describeChanges } from "#core/describe.ts";
import type { Stage } from "./narrator.ts";

type Refund = { orderId: string; amount: number };

/** An agent proposes two refunds and a person approves them. Then both orders change. */
export async function approvalStory({ stillholds, narrator }: Stage): Promise<void> {
  const { url } = stillholds.transport;
  const agentKey = await stillholds.keys.create({
    name: "support-agent",
    scopes: ["read", "observe", "publish", "gate"],
  });
  const approverKey = await stillholds.keys.create({
    name: "approver",
    scopes: ["read", "approve"],
  });
  const agent = new Stillholds({ url, key: agentKey.key });
  const approver = new Stillholds({ url, key: approverKey.key });

  const orders = new Map(["41", "42"].map((id) => [id, { balance: 900, note: "" }]));
  const paid: string[] = [];
  const refund = guard(({ orderId }: Refund) => agent.lineage(`order-${orderId}`), {
    target: "payments",
    operation: "refund",
    facts: ({ orderId }) => ({
      order: { read: () => ({ value: orders.get(orderId) }), except: ["/note"] },
    }),
    approval: { summary: () => "The parcel came damaged." },
    run: ({ orderId }) => paid.push(orderId),
  });
  const propose = async (orderId: string) => {
    const effect = { orderId, amount: 40 };
    const plan = await refund.propose(effect, { id: "refund" });
    const first = await refund(plan, effect);
    const { id = "", state } = (!first.allowed && first.approval) || {};
    narrator.show(
      "asked",
      `refund 40 of order ${orderId}: approval ${id} is ${state}`,
      state,
      "pending",
    );
    return {
      id,
      approvals: approver.lineage(`order-${orderId}`).approvals,
      run: () => refund(plan, effect),
    };
  };

  narrator.step("An agent proposes two refunds. Each rests on its order, except the note");
  const [harmless, harmful] = [await propose("41"), await propose("42")];

  narrator.step("A person sees exactly what will run, and approves both");
  for (const { id, approvals } of [harmless, harmful]) {
    const { effect, facts } = await approvals.get(id);
    const { state } = await approvals.approve(id);
    const seen = `${JSON.stringify(effect)}, on the order ${JSON.stringify(facts[0]?.value)}`;
    narrator.show(state, seen, state, "approved");
  }

  narrator.step("Order 41 gets a shipping note. That is harmless, so its refund is paid, once");
  orders.set("41", { balance: 900, note: "Leave it at the door." });
  for (const expected of ["allowed", "effect_already_used"]) {
    const result = await harmless.run();
    const said = result.allowed
      ? `allowed, as approved by ${result.approval?.approvedBy[0]?.name}`
      : `denied, ${result.code}: ${result.detail}`;
    narrator.show("gate", said, result.allowed ? "allowed" : result.code, expected);
  }

  narrator.step("The balance of order 42 drops to 12. That voids its approval, which shows why");
  orders.set("42", { balance: 12, note: "" });
  const result = await harmful.run();
  narrator.show(
    "gate",
    result.allowed ? "allowed" : `denied, ${result.code}`,
    result.allowed,
    false,
  );
  const { state, changed = [] } = await harmful.approvals.get(harmful.id);
  narrator.show(
    "approval",
    `${state}: ${describeChanges(changed)}`,
    [state, changed[0]?.diff],
    ["void", [{ path: "/balance", from: 900, to: 12 }]],
  );
  narrator.show("paid", `order ${paid.join(", ")}`, paid, ["41"]);
}
