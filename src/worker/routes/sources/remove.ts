import { settlement } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { bySettlement, S, sourceOf, sourceParams, UNSETTLED } from "./source.ts";

export const deleteSourceRoute = route({
  id: "deleteSource",
  method: "delete",
  path: S,
  summary: "Delete a source and revoke its facts",
  access: "admin",
  params: sourceParams,
  answer: settlement,
  accepted: UNSETTLED,
  handle: async (call) => bySettlement(await sourceOf(call)("remove", {})),
});
