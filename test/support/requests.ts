import { Stillholds } from "#client/index.ts";

export const keyOf = async (service, name, scopes, more = {}) =>
  (await service.stillholds.keys.create({ name, scopes, ...more })).key;

export const setOrder = (lineage, change = {}, more = {}) => {
  const value = { balance: 900, note: "Leave at the door", ...change };
  return lineage.facts.set("order", { version: `${value.balance}/${value.note}`, value, ...more });
};

/** An agent asks for a refund in a new lineage. Its plan holds while the order's balance covers it. */
export async function askRefund(service, { name = undefined, scopes = [], ...input } = {}) {
  const agentKey = await keyOf(service, "agent", ["read", "observe", "publish", "gate", ...scopes]);
  const agent = new Stillholds({ url: service.url, key: agentKey, timeoutMs: 60_000 });
  const lineage = agent.lineage(name ?? service.freshLineage().name);
  await setOrder(lineage);
  const dependencies = [{ key: "order", generation: 1, while: "value.balance >= 40" }];
  const plan = () =>
    lineage.artifacts.publish({ id: "refund", kind: "plan", payload: {}, dependencies });
  const { effect = { cents: 4000 }, target = "payments", ...more } = input;
  const refund = { artifact: await plan(), effect, target, operation: "refund" };
  return {
    agentKey,
    lineage,
    refund,
    asked: await lineage.approvals.ask({ ...refund, ...more }),
    askAgain: async () => lineage.approvals.ask({ ...refund, ...more, artifact: await plan() }),
  };
}
