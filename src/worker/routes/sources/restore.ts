import { putAnswer, restoreInput } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { bySettlement, S, sourceOf, sourceParams, UNSETTLED } from "./source.ts";

export const restoreSourceRoute = route({
  id: "restoreSource",
  method: "post",
  path: `${S}/restore`,
  summary: "Restore a source as a new incarnation",
  access: "admin",
  params: sourceParams,
  body: restoreInput,
  answer: putAnswer,
  accepted: UNSETTLED,
  handle: async (call) => bySettlement(await sourceOf(call)("restore", call.body)),
});
