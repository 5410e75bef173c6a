// An OpenAI Agents SDK tool whose approval stops counting when the order changes. The model is scripted.
// With Node 22, start `stillholds serve`, set STILLHOLDS_KEY, then: node examples/openai-agents-refund.mjs
import { Agent, RunState, run, setTracingDisabled, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { guard, Stillholds } from "stillholds";
import { z } from "zod";

setTracingDisabled(true);
const stillholds = new Stillholds();
const shop = crypto.randomUUID(); // Each run of the example has orders of its own.
const order = { id: "42", refundableCents: 8000 };

const refund = guard(({ orderId }) => stillholds.lineage(`order-${orderId}-${shop}`), {
  target: "payments",
  operation: "refund",
  facts: () => ({ order: async () => ({ value: { ...order } }) }),
  onceKey: () => "refund",
  run: ({ cents }) => console.log(`Paid ${cents} cents.`),
});

const refundTool = tool({
  name: "refund",
  description: "Refund an order",
  parameters: z.object({ orderId: z.string(), cents: z.int() }),
  async needsApproval(_, effect, callId) {
    await refund.propose(effect, { id: `call/${callId}` });
    return true;
  },
  async execute(effect, _, { toolCall }) {
    // Revision 1 pins the facts as they were before anyone was asked.
    const result = await refund({ id: `call/${toolCall.callId}`, revision: 1 }, effect);
    if (result.allowed) return "Refunded.";
    console.log(`The model is told: ${result.code}.`);
    return `The tool did not run (${result.code}). ${result.detail}`;
  },
});

// Put your own model here. This one asks for what is refundable, and then asks once too often.
const asks = (cents, callId) => [functionCall("refund", { orderId: "42", cents }, { callId })];
const model = new ScriptedModel([
  asks(8000, "call-1"),
  asks(5000, "call-2"),
  asks(5000, "call-3"),
  [assistantMessage("I refunded 5000 cents.")],
]);
const agent = new Agent({ name: "Support", model, tools: [refundTool] });

let result = await run(agent, "Please refund order 42.");
order.refundableCents = 5000; // Support gives part of the money back in the meantime.
while (result.interruptions.length > 0) {
  // The state is text, so the answer may come days later and in another process.
  const state = await RunState.fromString(agent, result.state.toString());
  for (const call of state.getInterruptions()) {
    console.log(`Approved: ${JSON.parse(call.arguments).cents} cents.`);
    state.approve(call);
  }
  result = await run(agent, state);
}
console.log(result.finalOutput);
