import type { AdapterInput, Registration } from "#core/fencing/registration.ts";
import type { KeySet } from "#core/fencing/signature.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

type One = { adapter: Registration };
type Page = { adapters: Registration[]; next: string | null };

const pathOf = (name: string) => path`/v1/adapters/${name}`;

/** The adapters of fenced effects, and the keys that sign their receipts. For admins. */
export class Adapters {
  constructor(private readonly transport: Transport) {}

  /** @example await stillholds.adapters.put("shop", { runsIn: "service", replay, targets }); */
  async put(name: string, body: AdapterInput, options?: CallOptions): Promise<Registration> {
    const request = { method: "PUT", path: pathOf(name), body, repeatable: true } as const;
    return (await this.transport.send<One>({ ...request, ...options })).adapter;
  }

  async get(name: string, options?: CallOptions): Promise<Registration> {
    return (await this.transport.get<One>(pathOf(name), {}, options)).adapter;
  }

  list(options?: CallOptions): AsyncGenerator<Registration, void> {
    return everyItem(this.transport, "/v1/adapters", {}, options, (page: Page) => page.adapters);
  }

  delete(name: string, options?: CallOptions): Promise<{ deleted: boolean }> {
    return this.transport.send({
      method: "DELETE",
      path: pathOf(name),
      repeatable: true,
      ...options,
    });
  }

  /** The public keys of receipts, retired ones included. Needs no key. */
  signingKeys(options?: CallOptions): Promise<KeySet> {
    return this.transport.get("/v1/signing-keys", {}, options);
  }

  rotateSigningKey(options?: CallOptions): Promise<KeySet> {
    return this.transport.post("/v1/signing-keys/rotate", {}, { ...options, repeatable: false });
  }
}
