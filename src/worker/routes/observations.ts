import * as z from "zod";
import { requestIdOf } from "#core/idempotency-key.ts";
import * as field from "#core/schemas/fields.ts";
import {
  factRef,
  type ObservationInput,
  observationInput,
  observationPage,
  observeAnswer,
  versionAnswer,
  waiver,
  waiverInput,
  withVersion,
} from "#core/schemas/observation.ts";
import { LINEAGE, lineageOf, lineageParams } from "../http/lineage-path.ts";
import { type Call, type Route, route } from "../http/route.ts";

/** An `Idempotency-Key` stands for the `eventId`, so that a late retry cannot put an old value back. */
export function observationOf({ body, idempotencyKey }: Call<unknown, unknown, ObservationInput>) {
  return withVersion({ ...body, eventId: body.eventId ?? requestIdOf("observe", idempotencyKey) });
}

export const observationRoutes: Route[] = [
  route({
    id: "observe",
    method: "post",
    path: `${LINEAGE}/observations`,
    summary: "Record what a fact is now",
    access: "observe",
    params: lineageParams,
    idempotent: true,
    body: observationInput,
    answer: observeAnswer,
    handle: (call) => lineageOf(call)("observe", observationOf(call)),
  }),

  route({
    id: "listObservations",
    method: "get",
    path: `${LINEAGE}/observations`,
    summary: "List the lineage's own facts",
    access: "read",
    params: lineageParams,
    query: field.pageQuery,
    answer: observationPage,
    handle: (call) => lineageOf(call)("listObservations", call.query),
  }),

  route({
    id: "getObservation",
    method: "get",
    path: `${LINEAGE}/observations/{key}`,
    summary: "Read a fact with its value",
    access: "read",
    params: lineageParams.extend({ key: field.key }),
    query: z.strictObject({
      generation: field
        .numeral(field.ordinal)
        .optional()
        .describe("An earlier one, while it is kept."),
    }),
    answer: versionAnswer,
    handle(call) {
      const [{ key }, { generation }] = [call.params, call.query];
      return generation === undefined
        ? lineageOf(call)("getObservation", { key })
        : lineageOf(call)("getVersion", { key, generation });
    },
  }),

  route({
    id: "waive",
    method: "post",
    path: `${LINEAGE}/waivers`,
    summary: "Let one suspect fact pass for a time",
    access: "admin",
    params: lineageParams,
    idempotent: true,
    body: waiverInput,
    answer: z.object({ waiver }),
    handle: (call) =>
      lineageOf(call)("waive", { ...call.body, idempotencyKey: call.idempotencyKey }),
  }),

  route({
    id: "endWaiver",
    method: "delete",
    path: `${LINEAGE}/waivers`,
    summary: "End a waiver early",
    access: "admin",
    params: lineageParams,
    query: factRef,
    answer: z.object({ ended: z.boolean() }),
    handle: (call) => lineageOf(call)("endWaiver", call.query),
  }),
];
