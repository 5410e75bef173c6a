import {
  type Adapter,
  type HttpAdapterOptions,
  strictHttpAdapter,
} from "#shared/fence-client/http-adapter.ts";

// This file is loaded on demand, because it brings in the schemas, which the rest of the SDK does not need.
export { awaitSender, carryOut, contact } from "#shared/fence-client/run.ts";

/** Settings for the strict HTTP adapter, or an adapter of your own. */
export type Via = (HttpAdapterOptions & { fetch?: typeof fetch }) | Adapter;

export function adapterOf(via: Via): Adapter {
  if ("send" in via) return via;
  return strictHttpAdapter(via, {
    fetch: (url, init) => (via.fetch ?? fetch)(url, init),
    abortAfter: (ms) => AbortSignal.timeout(ms),
  });
}
