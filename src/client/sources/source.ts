import type { CallOptions, Transport } from "../transport.ts";

export class Source {
  constructor(
    readonly transport: Transport,
    readonly name: string,
  ) {}
}

export function listSources(transport: Transport, query: object, options?: CallOptions) {
  return transport.get("/v1/sources", query, options);
}
