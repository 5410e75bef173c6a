import * as field from "#core/schemas/fields.ts";
import { observationPage } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const listSourceObservationsRoute = route({
  id: "listSourceObservations",
  method: "get",
  path: `${S}/observations`,
  summary: "List a source's facts, without their values",
  access: "read",
  params: sourceParams,
  query: field.pageQuery,
  answer: observationPage,
  handle: (call) => sourceOf(call)("listObservations", call.query),
});
