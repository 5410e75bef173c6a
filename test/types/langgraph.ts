// Compiled and never run: the subgraph fits a parent with a state of its own.

import { Annotation, START, StateGraph } from "@langchain/langgraph";
import type { Stillholds } from "stillholds";
import {
  createFencedSubgraph,
  createGuardedSubgraph,
  FencedEffectState,
  type FencedGraphOptions,
  GuardedEffectState,
} from "stillholds/langgraph";

const State = Annotation.Root({ ...FencedEffectState.spec, orderId: Annotation<string> });

export async function outcome(options: FencedGraphOptions): Promise<string | undefined> {
  const graph = new StateGraph(State)
    .addNode("refund", createFencedSubgraph(options))
    .addEdge(START, "refund")
    .compile();
  const { fencedResult } = await graph.invoke({ orderId: "42" });
  return fencedResult?.status === "stopped" ? fencedResult.cause : fencedResult?.receipt?.jws;
}

export async function paid(stillholds: Stillholds): Promise<boolean> {
  const refund = createGuardedSubgraph({
    stillholds,
    effect: async () => ({ effect: { cents: 40 }, target: "payments", operation: "refund" }),
    // @ts-expect-error The effect has no such field.
    facts: ({ orderId }) => ({ order: () => ({ value: orderId }) }),
    run: ({ cents }) => cents.toFixed(),
  });
  const graph = new StateGraph(GuardedEffectState)
    .addNode("refund", refund)
    .addEdge(START, "refund")
    .compile();
  return (await graph.invoke({})).guardedResult?.status === "done";
}
