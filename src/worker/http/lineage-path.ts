import * as z from "zod";
import type { Caller } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import * as field from "#core/schemas/fields.ts";
import type { Env } from "#platform/env.ts";
import { callsTo, type ObjectClient } from "#platform/rpc.ts";

/** The path of a lineage, under which most routes lie. */
export const LINEAGE = "/v1/lineages/{lineage}";

export const lineageParams = z.object({ lineage: field.name });
export const leaseParams = lineageParams.extend({ leaseId: field.label });

/** The lineage that a request's path names. */
export function lineageOf(call: {
  env: Env;
  caller: Caller;
  params: { lineage: string };
}): ObjectClient<LineageCalls> {
  return callsTo<LineageCalls>(call.env, "lineage", call.params.lineage, call.caller);
}
