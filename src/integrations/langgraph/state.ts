import { Annotation, type BaseChannel } from "@langchain/langgraph";
import type { FencedRequest, FencedRequestInput, Progress } from "./progress.ts";
import type { FencedGraphResult, GuardedGraphResult } from "./result.ts";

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

/** The same for the graph that calls an ordinary API. One state may hold both sets. */
export const GuardedEffectState = Annotation.Root({
  guardedRequest: request,
  guardedProgress: Annotation<(Progress & { seal: string }) | null>,
  guardedResult: Annotation<GuardedGraphResult | null>,
});

export type GuardedState = typeof GuardedEffectState.State;
export type GuardedUpdate = Pick<GuardedState, "guardedResult"> & Partial<GuardedState>;
