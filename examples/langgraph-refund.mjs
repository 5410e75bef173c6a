// A LangGraph workflow that pauses for approval, and plans again if the order has moved meanwhile.
// Start `stillholds serve`, set STILLHOLDS_KEY to its admin key, then: node examples/langgraph-refund.mjs
import { Command, END, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { Stillholds } from "stillholds";
import { createFencedSubgraph, FencedEffectState } from "stillholds/langgraph";
import { fencedHandler } from "stillholds/target";

// A shop that compares its ETag as it commits. A real one keeps `answers` in its database.
const target = "https://shop.example/orders/42";
const order = { version: 1, refundableCents: 8000 };
const etag = () => `"${order.version}"`;
const answers = new Map();
const shop = fencedHandler({
  etag,
  write(_, { effect }) {
    order.version++;
    console.log(`The shop paid ${effect.cents} cents.`);
  },
  store: {
    synchronous: true,
    async settle({ attemptId, etag, refusal, write, commit }) {
      answers.set(attemptId, answers.get(attemptId) ?? refusal(etag()) ?? commit(write()));
      return answers.get(attemptId);
    },
  },
});

// An admin does this once.
const admin = new Stillholds();
await admin.adapters.put("example-shop", {
  runsIn: "client",
  replay: "deduplicated",
  targets: [{ url: target, protects: [{ key: "order" }] }],
});
const { key } = await admin.keys.create({
  name: "refund-workflow",
  scopes: ["read", "observe", "publish", "gate", "authority:shop", "adapter:example-shop"],
});

const stillholds = new Stillholds({ key });
const lineage = stillholds.lineage(`refund-${crypto.randomUUID()}`);
/** Stands in for a table of yours. Effects and tokens stay here, out of the checkpoint. */
const drafts = new Map();

async function plan() {
  const reads = lineage.track();
  const seen = await reads.observe("order", () => ({
    version: `v${order.version}`,
    value: { ...order },
  }));
  const action = { effect: { cents: seen.refundableCents }, target, operation: "refund" };
  const artifact = await reads.publish({
    id: "plan",
    kind: "plan",
    payload: {},
    effects: [action],
  });
  const effectRef = crypto.randomUUID();
  drafts.set(effectRef, { action, token: `"${seen.version}"` });
  return { fencedRequest: { lineage: lineage.name, artifact, effectRef } };
}

const refund = createFencedSubgraph({
  stillholds,
  effect: ({ effectRef }) => ({ ...drafts.get(effectRef).action, onceKey: "refund:42" }),
  precondition: ({ effectRef }) => ({
    adapter: "example-shop",
    token: drafts.get(effectRef).token,
  }),
  reread: () => ({ token: etag(), reads: [{ key: "order", version: `v${order.version}` }] }),
  authority: "shop",
  via: { urls: [target], fetch: (url, init) => shop(new Request(url, init)) },
});

const graph = new StateGraph(FencedEffectState)
  .addNode("plan", plan)
  .addNode("refund", refund)
  .addEdge(START, "plan")
  .addEdge("plan", "refund")
  .addConditionalEdges("refund", ({ fencedResult: { code, cause } }) => {
    if (code) console.log(`Stopped: ${code} (${cause}).`);
    return code === "facts_changed" ? "plan" : END;
  })
  .compile({ checkpointer: new MemorySaver() });

const thread = { configurable: { thread_id: "order-42" } };

function approve({ __interrupt__: [{ id, value }] }) {
  console.log(`Approved: ${drafts.get(value.effectRef).action.effect.cents} cents.`);
  return graph.invoke(new Command({ resume: { [id]: true } }), thread);
}

const paused = await graph.invoke({}, thread);
// Support gives part of the money back in the meantime.
Object.assign(order, { version: 2, refundableCents: 5000 });
const { fencedResult } = await approve(await approve(paused));
console.log(`${fencedResult.status}, with a ${fencedResult.receipt.statement.assurance} receipt.`);
