export { ClaimError } from "#claims/errors.ts";
export type { Predicate } from "#claims/predicates/index.ts";
export { type BindingStore, folderStore } from "./binding-store.ts";
export type { MemoryState, MemoryVerdict } from "./judge.ts";
export { letta } from "./letta.ts";
export { mem0 } from "./mem0.ts";
export { type Filtered, MemoryFilter, type MemoryOptions, type Policy } from "./memory-filter.ts";
export type { Memory, MemoryProvider } from "./provider.ts";
export { zep } from "./zep.ts";
