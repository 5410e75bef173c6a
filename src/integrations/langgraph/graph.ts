import {
  type BaseCheckpointSaver,
  END,
  type LangGraphRunnableConfig,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { approve, bind } from "./approval.ts";
import { execute, lease, recover, reread } from "./attempt.ts";
import type { FencedGraphOptions } from "./options.ts";
import { type Step, unseal } from "./progress.ts";
import { stopped } from "./result.ts";
import type { Run } from "./run.ts";
import { shadow } from "./shadow.ts";
import { FencedEffectState, type State, type Update } from "./state.ts";
import { wait } from "./wait.ts";

const next = ({ fencedResult, fencedProgress }: State) =>
  fencedResult || !fencedProgress ? END : fencedProgress.next;

/** Checkpoints name the nodes, so a node is never renamed or removed. */
function build(options: FencedGraphOptions) {
  const node =
    (step: Step, work: (run: Run) => Promise<Update>) =>
    async (state: State, config: LangGraphRunnableConfig): Promise<Update> => {
      const opened = unseal(state.fencedRequest, state.fencedProgress, step, options.secret);
      if (typeof opened === "string") return { fencedResult: stopped({ cause: opened }) };
      const lineage = options.stillholds.lineage(opened.request.lineage);
      return work({ ...opened, options, config, lineage });
    };
  return new StateGraph(FencedEffectState)
    .addNode("bind", (state, config) => bind(state.fencedRequest, { options, config }))
    .addNode("approve", node("approve", approve))
    .addNode("wait", node("wait", wait))
    .addNode("shadow", node("shadow", shadow))
    .addNode("reread", node("reread", reread))
    .addNode("lease", node("lease", lease))
    .addNode("execute", node("execute", execute))
    .addNode("recover", node("recover", recover))
    .addEdge(START, "bind")
    .addEdge("bind", "approve")
    .addConditionalEdges("approve", next, ["approve", "wait", "shadow", "reread", "recover", END])
    .addConditionalEdges("wait", next, ["wait", "reread", "recover", END])
    .addConditionalEdges("shadow", next, ["approve", "recover", END])
    .addConditionalEdges("reread", next, ["lease", "recover", END])
    .addConditionalEdges("lease", next, ["wait", "execute", "recover", END])
    .addConditionalEdges("execute", next, ["recover", END])
    .addConditionalEdges("recover", next, ["recover", END]);
}

/**
 * A graph that asks for approval, then runs one fenced effect if its plan still holds.
 *
 * @example
 * const graph = createFencedGraph({ stillholds, effect, precondition, reread, authority, checkpointer });
 * await graph.invoke({ fencedRequest: { lineage, artifact, effectRef } }, thread);
 * const { fencedResult } = await graph.invoke(new Command({ resume: true }), thread);
 */
export function createFencedGraph(
  options: FencedGraphOptions & { checkpointer: BaseCheckpointSaver },
) {
  const { checkpointer } = options;
  if (!checkpointer) throw new TypeError("createFencedGraph needs a checkpointer to pause.");
  return build(options).compile({ checkpointer });
}

/**
 * The same graph as a node of your own, whose checkpointer it uses.
 *
 * @example new StateGraph(State).addNode("refund", createFencedSubgraph(options))
 */
export function createFencedSubgraph(options: FencedGraphOptions) {
  return build(options).compile();
}
