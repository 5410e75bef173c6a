import * as z from "zod";
import type { SourceCalls } from "#core/calls/source.ts";
import * as field from "#core/schemas/fields.ts";
import type { Settlement } from "#core/schemas/source.ts";
import { callsTo } from "#platform/rpc.ts";
import { json } from "../../http/respond.ts";
import type { Call } from "../../http/route.ts";

export const S = "/v1/sources/{source}";
export const sourceParams = z.strictObject({ source: field.name });
export const UNSETTLED =
  "The change is stored, but a lineage may still allow the old fact until it settles.";

export function sourceOf({ env, params, caller }: Call<{ source: string }, unknown, unknown>) {
  return callsTo<SourceCalls>(env, "source", params.source, caller);
}

export function bySettlement(answer: Settlement): Response {
  return json(answer, answer.settled ? 200 : 202);
}
