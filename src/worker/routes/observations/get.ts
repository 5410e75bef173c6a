import * as z from "zod";
import * as field from "#core/schemas/fields.ts";
import { observation } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getObservationRoute = route({
  id: "getObservation",
  method: "get",
  path: `${L}/observations/{key}`,
  summary: "Read a fact with its value",
  access: "read",
  params: lineageParams.extend({ key: field.key }),
  answer: z.object({ observation }),
  handle: (call) => lineageOf(call)("getObservation", { key: call.params.key }),
});
