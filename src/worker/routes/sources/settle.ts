import { settleInput, settlement } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { bySettlement, S, sourceOf, sourceParams, UNSETTLED } from "./source.ts";

export const settleSourceRoute = route({
  id: "settleSource",
  method: "post",
  path: `${S}/settle`,
  summary: "Ask whether a change has settled, and try its holders again",
  access: "observe",
  params: sourceParams,
  body: settleInput,
  answer: settlement,
  accepted: UNSETTLED,
  handle: async (call) => bySettlement(await sourceOf(call)("settle", call.body)),
});
