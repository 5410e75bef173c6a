import type { Env } from "#platform/env.ts";
import type { ObjectKind } from "#platform/rpc.ts";

/** What `serve` asks of an object, beside its calls. */
export interface Housed {
  /** Has its alarm run. Unless that is known to be due, the object goes by the alarm that it stored. */
  resume(isDue: boolean): Promise<void>;
  /** Whether it has never stored anything. */
  isBlank(): boolean;
  /** Leaves memory, which fails this call. It returns if the object stays, for an alarm that is near. */
  leave(): Promise<void>;
}

export interface AlarmCalls {
  start(): Promise<void>;
  /** Keeps the time of an object's alarm, or forgets it if that is null. */
  keep(place: Place, at: number | null): Promise<void>;
}

/** One object. Its id is also the name of its file. */
export interface Place {
  kind: ObjectKind;
  id: string;
}

type Namespace<Calls> = DurableObjectNamespace<Rpc.DurableObjectBranded & Calls>;

/** The further bindings that `serve` gives the Worker. */
export interface LocalEnv extends Env {
  ALARMS: Namespace<AlarmCalls>;
  /** The same objects as `LINEAGE` and `SOURCE`. */
  HOUSED_LINEAGE: Namespace<Housed>;
  HOUSED_SOURCE: Namespace<Housed>;
  /** The folders in which workerd keeps them. */
  LINEAGE_FILES: Fetcher;
  SOURCE_FILES: Fetcher;
}

export function housed(env: LocalEnv, { kind, id }: Place) {
  const namespace = kind === "lineage" ? env.HOUSED_LINEAGE : env.HOUSED_SOURCE;
  return namespace.get(namespace.idFromString(id));
}

export function alarmsOf({ ALARMS }: LocalEnv) {
  return ALARMS.get(ALARMS.idFromName("alarms"));
}
