export { createFencedGraph, createFencedSubgraph } from "./graph.ts";
export { createGuardedGraph, createGuardedSubgraph } from "./guarded-graph.ts";
export type { FencedGraphOptions, FreshRead, GuardedGraphOptions } from "./options.ts";
export type { FencedRequest, FencedRequestInput } from "./progress.ts";
export type { FencedPrompt } from "./prompt.ts";
export type { FencedGraphResult, GuardedGraphResult, StopCause, StopCode } from "./result.ts";
export { FencedEffectState, GuardedEffectState } from "./state.ts";
