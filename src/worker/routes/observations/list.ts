import { route } from "../../http/route.ts";
import { observationPage } from "../../../core/schemas/observation.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";
import * as field from "../../../core/schemas/fields.ts";

export const listObservationsRoute = route({
 id: "listObservations",
 method: "get",
 path: `${L}/observations`,
 summary: "List the lineage's own facts",
 access: "read",
params: lineageParams,query: field.pageQuery, answer: observationPage, handle: (call) => lineageOf(call)("listObservations", call.query),
});
