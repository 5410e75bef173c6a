// Compiled and never run: a guarded tool keeps the type of its context, which `ai` 7 has.
import { generateText, type LanguageModel, tool } from "ai";
import type { Lineage } from "stillholds";
import { guardTool, idempotencyKeyOf } from "stillholds/ai-sdk";
import { z } from "zod";

export async function refund(model: LanguageModel, lineage: Lineage): Promise<void> {
  const refund = guardTool(
    tool({
      inputSchema: z.object({ cents: z.int() }),
      contextSchema: z.object({ shop: z.string() }),
      execute: async (_, call) => `${call.context.shop}/${idempotencyKeyOf(call)}`,
    }),
    { lineage, target: "payments", operation: "refund", facts: () => ({}) },
  );
  const settings = { model, tools: { refund }, prompt: "Go" };
  await generateText({
    ...settings,
    toolsContext: { refund: { shop: "a" } },
    toolApproval: { refund: "user-approval" },
  });
  // @ts-expect-error The shop is a string.
  await generateText({ ...settings, toolsContext: { refund: { shop: 1 } } });
}
