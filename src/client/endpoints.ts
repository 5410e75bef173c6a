import type { Endpoint, EndpointInput } from "#core/schemas/notification.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/**
 * The URLs that a lineage, a source or the whole service notifies.
 *
 * @example const { secret } = await source.endpoints.put("on-call", { url, on: ["suspect"] });
 */
export class Endpoints<Input = EndpointInput, View = Endpoint> {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /** Never retried, since the answer that was lost may have held the only copy of the secret. */
  put(
    name: string,
    body: Input,
    options?: CallOptions,
  ): Promise<{ endpoint: View; secret?: string | undefined }> {
    return this.transport.send({
      method: "PUT",
      path: this.#path(name),
      body,
      repeatable: false,
      ...options,
    });
  }

  async list(options?: CallOptions): Promise<View[]> {
    return (await this.transport.get<{ endpoints: View[] }>(`${this.base}/endpoints`, {}, options))
      .endpoints;
  }

  remove(name: string, options?: CallOptions): Promise<{ removed: boolean }> {
    return this.transport.send({
      method: "DELETE",
      path: this.#path(name),
      repeatable: true,
      ...options,
    });
  }

  #path(name: string): string {
    return this.base + path`/endpoints/${name}`;
  }
}
