import { Annotation } from "@langchain/langgraph";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { Progress } from "./progress.ts";
import type { FencedGraphResult } from "./result.ts";

/** What to run. It is checkpointed as it is given, so it holds references only. */
export interface FencedRequest {
  lineage: string;
  artifact: RevisionRef;
  /** Your own id for the effect, by which the lookups find it. */
  effectRef: string;
}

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
