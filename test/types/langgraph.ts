// Compiled and never run: the subgraph fits a parent with a state of its own.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import {
  createFencedSubgraph,
  FencedEffectState,
  type FencedGraphOptions,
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
