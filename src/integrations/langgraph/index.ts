export { createFencedGraph, createFencedSubgraph } from "./graph.ts";
export type { FencedGraphOptions, FreshRead } from "./options.ts";
export type { FencedRequest, FencedRequestInput } from "./progress.ts";
export type { FencedPrompt } from "./prompt.ts";
export type { FencedGraphResult, StopCause, StopCode } from "./result.ts";
export { FencedEffectState } from "./state.ts";
