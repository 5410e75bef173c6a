import { observationInput, observeAnswer } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const observeRoute = route({
  id: "observe",
  method: "post",
  path: `${L}/observations`,
  summary: "Record what a fact is now",
  access: "observe",
  params: lineageParams,
  body: observationInput,
  answer: observeAnswer,
  handle: (call) => lineageOf(call)("observe", call.body),
});
