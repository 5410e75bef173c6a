import type { ObjectRpc } from "#core/calls/call.ts";
import { within } from "../deadline.ts";
import { allowsPrivateUrls, defaultExpiryMs, type Env, restoreIdOf } from "../env.ts";
import { d1History } from "../history/d1-store.ts";
import type { HistoryStore } from "../history/store.ts";
import { randomHex } from "../random.ts";
import { type ObjectKind, stubOf } from "../rpc.ts";
import { d1ServiceEndpoints, type ServiceEndpoints } from "../service-endpoints.ts";

/** Everything outside an object's own code. The simulator passes its own, so a seed replays a run. */
export interface ObjectPorts {
  storage: DurableObjectStorage;
  history: HistoryStore;
  /** Left out where a service has none, as in the simulator. */
  serviceEndpoints?: ServiceEndpoints | undefined;
  /** Told of work that goes on after the alarm that started it. */
  waitUntil?: ((work: Promise<void>) => void) | undefined;
  now(): number;
  randomHex(bytes: number): string;
  /** Another object. A call that has no answer within `timeoutMs` rejects. */
  peer(kind: ObjectKind, name: string, timeoutMs: number): ObjectRpc;
  /** For the outbound guard. Nothing else calls it. */
  outbound: { fetch: typeof fetch; allowPrivate: boolean };
  /** Changes each time that the whole service, D1 included, is put back to an older copy. */
  restoreId?: string | undefined;
  /** Whether to compare the store with D1 before the first call. For where D1 is on the same disk. */
  comparesOnLoad?: boolean;
  /** The deployment's `expireAfterIdleMs`. It throws if that is mistyped. */
  defaultExpiryMs?: () => number | undefined;
}

/** What the ports use of a Durable Object's state. */
export type ObjectState = Pick<DurableObjectState, "storage"> &
  Partial<Pick<DurableObjectState, "waitUntil">>;

export function livePorts(state: ObjectState, env: Env): ObjectPorts {
  return {
    storage: state.storage,
    history: d1History(env),
    serviceEndpoints: d1ServiceEndpoints(env),
    waitUntil: (work) => state.waitUntil?.(work),
    now: () => Date.now(),
    randomHex,
    peer: (kind, name, timeoutMs) => ({
      call: (envelope) => within(timeoutMs, stubOf(env, kind, name).call(envelope)),
    }),
    outbound: { fetch: (input, init) => fetch(input, init), allowPrivate: allowsPrivateUrls(env) },
    restoreId: restoreIdOf(env),
    comparesOnLoad: env.STILLHOLDS_COMPARE_ON_LOAD === "true",
    defaultExpiryMs: () => defaultExpiryMs(env),
  };
}
