export { type DurableStorage, durableObjectStore } from "./durable-object-store.ts";
export { etagHeaders } from "./etag.ts";
export { type FencedCall, type FencedOptions, fencedHandler, Rejection } from "./handler.ts";
export { fenced } from "./hono.ts";
export { type PostgresClient, type PostgresPool, postgresStore } from "./postgres-store.ts";
export type { Settlement, StoreOptions, TargetStore } from "./store.ts";
