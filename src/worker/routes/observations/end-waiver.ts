import * as z from "zod";
import { factRef } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const endWaiverRoute = route({
  id: "endWaiver",
  method: "delete",
  path: `${L}/waivers`,
  summary: "End a waiver early",
  access: "admin",
  params: lineageParams,
  query: factRef,
  answer: z.object({ ended: z.boolean() }),
  handle: (call) => lineageOf(call)("endWaiver", call.query),
});
