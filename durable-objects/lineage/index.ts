import { DurableObject } from "cloudflare:workers";
import type { ObjectRpc } from "#core/calls/call.ts";
import type { Env } from "#platform/env.ts";
import { gatherer } from "#platform/object/gather.ts";
import { livePorts } from "#platform/object/ports.ts";
import { createLineage } from "./host.ts";

/** One named graph of facts, artifacts and leases. `host.ts` lists its calls. */
export class Lineage extends DurableObject<Env> implements ObjectRpc {
  readonly #host = createLineage(livePorts(this.ctx, this.env));
  readonly #gather = gatherer(this.ctx.storage);

  async call(envelope: string): Promise<string> {
    await this.#gather();
    return this.#host.call(envelope);
  }

  override alarm(): Promise<void> {
    return this.#host.alarm();
  }
}
