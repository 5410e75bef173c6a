// The workflow under test. Tests build it in their own process, and run it as one that they kill.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { Stillholds } from "stillholds";
import { createFencedGraph, createFencedSubgraph, FencedEffectState } from "stillholds/langgraph";

export const effect = { amount: 25, note: "for-the-shop-only" };

/** `around(step, work)` wraps each request and re-read, to stall, lose or die at one of them. */
export function workflow(setup, checkpointer, { around = (_, work) => work(), ...more } = {}) {
  const { url, key, target, token, adapter, runsIn, shape } = setup;
  const stepOf = (to) => new URL(to).pathname.split("/").at(-1);
  const options = {
    stillholds: new Stillholds({
      url,
      key,
      timeoutMs: 60_000,
      baseDelayMs: 1,
      fetch: (to, init) => around(stepOf(to), () => fetch(to, init)),
    }),
    effect: () => ({ effect, target, operation: "refund" }),
    precondition: () => ({ adapter, token }),
    reread: () =>
      around("reread", async () => {
        const now = (await fetch(target)).headers.get("etag");
        return { token: now, reads: [{ key: "order", version: now }] };
      }),
    authority: "shop",
    ttlMs: 600_000,
    via:
      runsIn === "client"
        ? {
            urls: [target],
            timeoutMs: 30_000,
            fetch: (to, init) =>
              around(init.body.includes(effect.note) ? "send" : "resolve", () => fetch(to, init)),
          }
        : undefined,
    ...more,
  };
  if (shape === "graph") return createFencedGraph({ ...options, checkpointer });
  const otherWork = { ...options, effect: () => ({ ...options.effect(), onceKey: "other" }) };
  const report = ({ fencedResult }) => ({ after: fencedResult.status });
  return new StateGraph(Annotation.Root({ ...FencedEffectState.spec, after: Annotation() }))
    .addNode("refund", createFencedSubgraph(options))
    .addNode("next", shape === "twice" ? createFencedSubgraph(otherWork) : report)
    .addEdge(START, "refund")
    .addEdge("refund", "next")
    .compile({ checkpointer });
}
