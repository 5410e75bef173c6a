import type { CreatedKey, KeyInfo, KeyInput, KeyPage } from "#core/schemas/key.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/** The service's keys. Needs an admin key with no prefixes. */
export class Keys {
  constructor(private readonly transport: Transport) {}

  /**
   * Never retried, since a retry would make a second key.
   *
   * @example const { key } = await stillholds.keys.create({ name: "agent", scopes: ["read", "gate"] });
   */
  create(input: KeyInput, options?: CallOptions): Promise<CreatedKey> {
    return this.transport.post("/v1/keys", input, { ...options, repeatable: false });
  }

  list(options?: CallOptions): AsyncGenerator<KeyInfo, void> {
    return everyItem(this.transport, "/v1/keys", {}, options, (page: KeyPage) => page.keys);
  }

  revoke(id: string, options?: CallOptions): Promise<KeyInfo> {
    return this.transport.send({
      method: "DELETE",
      path: path`/v1/keys/${id}`,
      repeatable: true,
      ...options,
    });
  }
}
