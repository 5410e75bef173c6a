import { DurableObject } from "cloudflare:workers";
import type { ObjectRpc } from "#core/calls/call.ts";
import type { Env } from "#platform/env.ts";
import { livePorts, type ObjectState } from "#platform/object/ports.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { addSettleTimes } from "#platform/settle-times.ts";
import { dropUnreadBody } from "#platform/unread-body.ts";
import type { SourcePorts } from "./context.ts";
import { createSource, type SourceHost } from "./host.ts";

/** Facts that many lineages share. `host.ts` lists its calls. */
export class Source extends DurableObject<Env> implements ObjectRpc {
  readonly #host = createSource(sourcePorts(this.ctx, this.env));

  call(envelope: string): Promise<string> {
    return this.#host.call(envelope);
  }

  override fetch(request: Request): Promise<Response> {
    return receiveWebhook(this.#host, request);
  }

  override alarm(): Promise<void> {
    return this.#host.alarm();
  }
}

export function sourcePorts(state: ObjectState, env: Env): SourcePorts {
  return {
    ...livePorts(state, env),
    schedule: d1Schedule(env),
    addSettleTimes: (timesMs) => addSettleTimes(env, timesMs),
    githubApiUrl: env.STILLHOLDS_GITHUB_API_URL || "https://api.github.com",
  };
}

/** The path is the source's name, and the answer is that of a call. */
export async function receiveWebhook(host: SourceHost, request: Request): Promise<Response> {
  const answer = await host.receive(new URL(request.url).pathname.slice(1), request);
  await dropUnreadBody(request);
  return new Response(answer);
}
