import type { Caller } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import type { Registration } from "#core/fencing/registration.ts";
import type { SigningKey } from "#core/fencing/signature.ts";
import { allowsPrivateUrls } from "#platform/env.ts";
import type { OutboundPorts } from "#platform/outbound.ts";
import { randomHex } from "#platform/random.ts";
import type { ObjectClient } from "#platform/rpc.ts";
import { lineageOf, type OnLineage } from "../http/lineage-path.ts";
import { findAdapter } from "./adapters.ts";
import { attemptInHistory } from "./history.ts";
import { currentKey } from "./key-ring.ts";

/** Everything that the Worker's side of a fenced effect touches. A simulator passes its own. */
export interface FencingPorts {
  lineage: string;
  caller: Caller;
  call: ObjectClient<LineageCalls>;
  findAdapter(name: string): Promise<Registration | undefined>;
  attemptInHistory(attemptId: string): Promise<Attempt | undefined>;
  secret(name: string): string | undefined;
  signingKey(): Promise<SigningKey>;
  outbound: OutboundPorts;
  abortAfter(ms: number): AbortSignal;
  sleep(ms: number): Promise<void>;
  now(): number;
  randomHex(bytes: number): string;
}

export function liveFencingPorts(request: OnLineage): FencingPorts {
  const { env, caller } = request;
  const { lineage } = request.params;
  return {
    lineage,
    caller,
    call: lineageOf(request),
    findAdapter: (name) => findAdapter(env, name),
    attemptInHistory: (attemptId) => attemptInHistory(env, lineage, attemptId),
    secret: (name) => {
      const value: unknown = Reflect.get(env, name);
      return typeof value === "string" ? value : undefined;
    },
    signingKey: () => currentKey(env),
    outbound: { fetch: (url, init) => fetch(url, init), allowPrivate: allowsPrivateUrls(env) },
    abortAfter: (ms) => AbortSignal.timeout(ms),
    sleep: (ms) => scheduler.wait(ms),
    now: () => Date.now(),
    randomHex,
  };
}
