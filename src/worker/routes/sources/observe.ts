import { observationInput } from "#core/schemas/observation.ts";
import { sourceObserveAnswer } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { bySettlement, S, sourceOf, sourceParams, UNSETTLED } from "./source.ts";

export const observeSourceRoute = route({
  id: "observeSource",
  method: "post",
  path: `${S}/observations`,
  summary: "Record what a shared fact is now",
  access: "observe",
  params: sourceParams,
  body: observationInput,
  answer: sourceObserveAnswer,
  accepted: UNSETTLED,
  handle: async (call) => bySettlement(await sourceOf(call)("observe", call.body)),
});
