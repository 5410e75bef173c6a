import * as z from "zod";
import { flush } from "../../audit/caught-up.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const deleteLineageRoute = route({
  id: "deleteLineage",
  method: "delete",
  path: L,
  summary: "Delete a lineage. Its history and its used onceKeys stay",
  access: "admin",
  params: lineageParams,
  answer: z.object({ deleted: z.literal(true) }),
  async handle(call) {
    const answer = await lineageOf(call)("remove", {});
    // Takes it off the list of lineages.
    await flush(call.env, call.params.lineage);
    return answer;
  },
});
