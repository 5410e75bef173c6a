import * as z from "zod";
import * as field from "#core/schemas/fields.ts";
import { type FencingPorts, liveFencingPorts } from "../../fencing/ports.ts";
import type { Call } from "../../http/route.ts";
import { L, lineageParams } from "../lineage.ts";

export const ATTEMPT = `${L}/attempts/{attemptId}`;
export const attemptParams = lineageParams.extend({ attemptId: field.label });

export const ADAPTER = "/v1/adapters/{name}";
export const adapterParams = z.object({ name: field.name });

type OnLineage = Call<{ lineage: string }, unknown, unknown>;

export function portsOf({ env, params, caller }: OnLineage): FencingPorts {
  return liveFencingPorts(env, params.lineage, caller);
}

/** Lets work that calls a target record its answer, even if the caller hangs up. */
export function toTheEnd<T>({ execution }: OnLineage, work: Promise<T>): Promise<T> {
  execution.waitUntil(work.catch(() => {}));
  return work;
}
