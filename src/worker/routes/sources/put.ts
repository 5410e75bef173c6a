import { putAnswer, sourceInput } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { bySettlement, S, sourceOf, sourceParams, UNSETTLED } from "./source.ts";

export const putSourceRoute = route({
  id: "putSource",
  method: "put",
  path: S,
  summary: "Add a source, or change its settings",
  access: "admin",
  params: sourceParams,
  body: sourceInput,
  answer: putAnswer,
  accepted: UNSETTLED,
  handle: async (call) => bySettlement(await sourceOf(call)("put", call.body)),
});
