import { DurableObject } from "cloudflare:workers";
import type { ObjectRpc } from "#core/calls/call.ts";
import type { Env } from "#platform/env.ts";
import { livePorts } from "#platform/object/ports.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { dropUnreadBody } from "#platform/unread-body.ts";
import { createSource } from "./host.ts";

/** Facts that many lineages share. `host.ts` lists its calls. */
export class Source extends DurableObject<Env> implements ObjectRpc {
  readonly #host = createSource({
    ...livePorts(this.ctx, this.env),
    schedule: d1Schedule(this.env),
    githubApiUrl: this.env.STILLHOLDS_GITHUB_API_URL || "https://api.github.com",
  });

  call(envelope: string): Promise<string> {
    return this.#host.call(envelope);
  }

  /** Webhooks only. The path is the source's name, and the answer is that of a call. */
  override async fetch(request: Request): Promise<Response> {
    const answer = await this.#host.receive(new URL(request.url).pathname.slice(1), request);
    await dropUnreadBody(request);
    return new Response(answer);
  }

  override alarm(): Promise<void> {
    return this.#host.alarm();
  }
}
