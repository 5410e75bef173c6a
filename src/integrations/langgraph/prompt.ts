import { interrupt } from "@langchain/langgraph";
import * as z from "zod";
import type { AnyRun } from "./context.ts";
import type { FencedRequest } from "./progress.ts";
import { FORMAT } from "./result.ts";

/** The value of an interrupt. It is checkpointed too, so look the effect up by `effectRef` to show it. */
export interface FencedPrompt extends FencedRequest {
  format: typeof FORMAT;
  type: "stillholds.approval" | "stillholds.pending" | "stillholds.recovery";
  effectDigest: string;
  /** The last answer did not count. */
  askAgain: boolean;
  /** For a recovery: the attempt whose fate is not known. */
  attemptId?: string;
  /** While it is pending: the Stillholds approval that a person must give. */
  approvalId?: string;
}

function ask(
  { request, progress }: AnyRun,
  question: Pick<FencedPrompt, "type" | "attemptId" | "approvalId">,
): unknown {
  const { effectDigest, askAgain = false } = progress;
  const prompt: FencedPrompt = { format: FORMAT, ...question, ...request, effectDigest, askAgain };
  return interrupt(prompt);
}

/** Gives nothing for an answer that is no boolean: `"false"` would be truthy. */
export function askApproval(run: AnyRun): boolean | undefined {
  return z.boolean().safeParse(ask(run, { type: "stillholds.approval" })).data;
}

/** Pauses the thread. No answer counts, since only the service can say who has approved. */
export function tellPending(run: AnyRun, approvalId: string): void {
  ask(run, { type: "stillholds.pending", approvalId });
}

/**
 * The answer has a shape of its own, so that an approval can never pass for it. LangGraph hands a
 * subgraph its parent's last answer again, and a second worker's yes may come late.
 */
export function askRecovery(run: AnyRun, attemptId: string): boolean | undefined {
  const answer = ask(run, { type: "stillholds.recovery", attemptId });
  return z.strictObject({ recover: z.boolean() }).safeParse(answer).data?.recover;
}
