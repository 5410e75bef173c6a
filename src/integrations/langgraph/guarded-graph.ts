import {
  type BaseCheckpointSaver,
  END,
  type LangGraphRunnableConfig,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { approve, bind, type GuardedRun, runEffect, wait } from "./guarded-steps.ts";
import type { GuardedGraphOptions } from "./options.ts";
import { type Step, unseal } from "./progress.ts";
import { stopped } from "./result.ts";
import { GuardedEffectState, type GuardedState, type GuardedUpdate } from "./state.ts";

const next = ({ guardedResult, guardedProgress }: GuardedState) =>
  guardedResult || !guardedProgress ? END : guardedProgress.next;

/** Checkpoints name the nodes, so a node is never renamed or removed. */
function build<Effect>(options: GuardedGraphOptions<Effect>) {
  const node =
    (step: Step, work: (run: GuardedRun<Effect>) => Promise<GuardedUpdate>) =>
    async (state: GuardedState, config: LangGraphRunnableConfig): Promise<GuardedUpdate> => {
      const opened = unseal(state.guardedRequest, state.guardedProgress, step, options.secret);
      if (typeof opened === "string") return { guardedResult: stopped({ cause: opened }) };
      const lineage = options.stillholds.lineage(opened.request.lineage);
      return work({ ...opened, options, config, lineage });
    };
  return new StateGraph(GuardedEffectState)
    .addNode("bind", (state, config) => bind(state.guardedRequest, { options, config }))
    .addNode("approve", node("approve", approve))
    .addNode("run", node("run", runEffect))
    .addNode("wait", node("wait", wait))
    .addEdge(START, "bind")
    .addEdge("bind", "approve")
    .addConditionalEdges("approve", next, ["approve", "run", END])
    .addConditionalEdges("run", next, ["wait", END])
    .addConditionalEdges("wait", next, ["run", END]);
}

/**
 * A graph that asks for approval, then calls an ordinary API once if the plan still holds.
 *
 * @example
 * const graph = createGuardedGraph({ stillholds, effect, facts, run, checkpointer });
 * await graph.invoke({ guardedRequest: { lineage, artifact, effectRef } }, thread);
 * const { guardedResult } = await graph.invoke(new Command({ resume: true }), thread);
 */
export function createGuardedGraph<Effect>(
  options: GuardedGraphOptions<Effect> & { checkpointer: BaseCheckpointSaver },
) {
  const { checkpointer } = options;
  if (!checkpointer) throw new TypeError("createGuardedGraph needs a checkpointer to pause.");
  return build(options).compile({ checkpointer });
}

/**
 * The same graph as a node of your own, whose checkpointer it uses.
 *
 * @example new StateGraph(State).addNode("refund", createGuardedSubgraph(options))
 */
export function createGuardedSubgraph<Effect>(options: GuardedGraphOptions<Effect>) {
  return build(options).compile();
}
