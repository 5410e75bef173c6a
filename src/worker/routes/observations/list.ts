import * as field from "#core/schemas/fields.ts";
import { observationPage } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const listObservationsRoute = route({
  id: "listObservations",
  method: "get",
  path: `${L}/observations`,
  summary: "List the lineage's own facts",
  access: "read",
  params: lineageParams,
  query: field.pageQuery,
  answer: observationPage,
  handle: (call) => lineageOf(call)("listObservations", call.query),
});
