// Compiled and never run: a guarded tool keeps its input and output types.
import { generateText, type LanguageModel, tool } from "ai";
import type { Lineage } from "stillholds";
import { guardTool, isToolDenial } from "stillholds/ai-sdk";
import { z } from "zod";

export async function refunded(model: LanguageModel, lineage: Lineage): Promise<number[]> {
  const refund = guardTool(
    tool({
      inputSchema: z.object({ cents: z.int() }),
      execute: async ({ cents }) => ({ refunded: cents }),
    }),
    {
      lineage,
      target: "payments",
      operation: "refund",
      facts: ({ cents }) => ({ limit: () => ({ value: cents.toFixed() }) }),
      // @ts-expect-error The input has no such field.
      onceKey: ({ orderId }) => orderId,
    },
  );
  const { staticToolResults } = await generateText({ model, tools: { refund }, prompt: "Go" });
  return staticToolResults.flatMap(({ output }) => (isToolDenial(output) ? [] : output.refunded));
}
