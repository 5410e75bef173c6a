// An AI SDK tool whose approval stops counting when the order changes. The model is scripted.
// Start `stillholds serve`, set STILLHOLDS_KEY, then: node examples/ai-sdk-refund.mjs
import { generateText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Stillholds } from "stillholds";
import { guardTool } from "stillholds/ai-sdk";
import { z } from "zod";

const stillholds = new Stillholds();
const shop = crypto.randomUUID(); // Each run of the example has orders of its own.
const order = { id: "42", refundableCents: 8000 };

const refund = guardTool(
  tool({
    description: "Refund an order",
    inputSchema: z.object({ orderId: z.string(), cents: z.int() }),
    needsApproval: true,
    execute: async ({ cents }) => {
      console.log(`Paid ${cents} cents.`);
      return { refunded: cents };
    },
  }),
  {
    lineage: ({ orderId }) => stillholds.lineage(`order-${orderId}-${shop}`),
    onceKey: () => "refund",
    target: "payments",
    operation: "refund",
    facts: ({ orderId }) => ({ [`order:${orderId}`]: async () => ({ value: { ...order } }) }),
  },
);

// Put your own model here. This one asks for what is refundable, until it has been paid.
const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const result = prompt.at(-1).content[0].output?.value;
    if (result?.allowed === false) console.log(`The model is told: ${result.detail}`);
    const input = JSON.stringify({ orderId: order.id, cents: order.refundableCents });
    return {
      content: result?.refunded
        ? [{ type: "text", text: `I refunded ${result.refunded} cents.` }]
        : [{ type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "refund", input }],
      finishReason: { unified: result?.refunded ? "stop" : "tool-calls" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

const messages = [{ role: "user", content: "Please refund order 42." }];

async function turn() {
  const result = await generateText({ model, tools: { refund }, messages });
  // In `ai` 7, `response` has only the last step, and not the result of an approved tool.
  messages.push(...(result.responseMessages ?? result.response.messages));
  return result;
}

function approve({ content }) {
  const { approvalId, toolCall } = content.find(({ type }) => type === "tool-approval-request");
  console.log(`Approved: ${toolCall.input.cents} cents.`);
  messages.push({
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved: true }],
  });
}

const first = await turn();
order.refundableCents = 5000; // Support gives part of the money back in the meantime.
approve(first);
approve(await turn());
console.log((await turn()).text);
