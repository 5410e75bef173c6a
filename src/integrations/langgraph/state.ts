import { Annotation } from "@langchain/langgraph";
import type { FencedRequest, Progress } from "./progress.ts";
import type { FencedGraphResult } from "./result.ts";

/**
 * The graph's channels. Their names are part of the stored format.
 *
 * @example const State = Annotation.Root({ ...FencedEffectState.spec, orderId: Annotation<string> });
 */
export const FencedEffectState = Annotation.Root({
  fencedRequest: Annotation<FencedRequest>,
  fencedProgress: Annotation<(Progress & { seal: string }) | null>,
  fencedResult: Annotation<FencedGraphResult | null>,
});

export type State = typeof FencedEffectState.State;
export type Update = Pick<State, "fencedResult"> & Partial<Pick<State, "fencedProgress">>;
