import { Annotation, type BaseChannel } from "@langchain/langgraph";
import type { FencedRequest, FencedRequestInput, Progress } from "./progress.ts";
import type { FencedGraphResult } from "./result.ts";

/** `bind` writes the request back with its lineage. */
const request = (): BaseChannel<FencedRequest, FencedRequestInput> => Annotation<FencedRequest>();

/**
 * The graph's channels. Their names are part of the stored format.
 *
 * @example const State = Annotation.Root({ ...FencedEffectState.spec, orderId: Annotation<string> });
 */
export const FencedEffectState = Annotation.Root({
  fencedRequest: request,
  fencedProgress: Annotation<(Progress & { seal: string }) | null>,
  fencedResult: Annotation<FencedGraphResult | null>,
});

export type State = typeof FencedEffectState.State;
export type Update = Pick<State, "fencedResult"> & Partial<State>;
