import * as z from "zod";
import type { Caller } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import * as field from "#core/schemas/fields.ts";
import { type ObjectClient, stubOf } from "#platform/rpc.ts";
import type { Asker } from "../d1-cache.ts";
import { isBusy } from "../rules/busy.ts";
import { ruledClient } from "../rules/ruled-client.ts";
import { rulesInForce } from "../rules/store.ts";

/** The path of a lineage, under which most routes lie. */
export const LINEAGE = "/v1/lineages/{lineage}";

export const lineageParams = z.object({ lineage: field.name });
export const leaseParams = lineageParams.extend({ leaseId: field.label });

export interface OnLineage extends Asker {
  caller: Caller;
  params: { lineage: string };
}

/** The lineage that a request's path names. Every decision is asked through this, under the rules. */
export function lineageOf(call: OnLineage): ObjectClient<LineageCalls> {
  const { env, caller, params } = call;
  const connect = () => stubOf(env, "lineage", params.lineage);
  return ruledClient(connect, params.lineage, caller, () => rulesInForce(call), isBusy);
}
