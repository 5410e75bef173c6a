export { createFencedGraph, createFencedSubgraph } from "./graph.ts";
export type { FencedGraphOptions, FreshRead } from "./options.ts";
export type { FencedPrompt } from "./prompt.ts";
export type { FencedGraphResult, StopCause, StopCode } from "./result.ts";
export { FencedEffectState, type FencedRequest } from "./state.ts";
