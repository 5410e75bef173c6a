import { route } from "../../http/route.ts";
import { factRef } from "../../../core/schemas/observation.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";
import * as z from "zod";

export const endWaiverRoute = route({
 id: "endWaiver",
 method: "delete",
 path: `${L}/waivers`,
 summary: "End a waiver early",
 access: "admin",
params: lineageParams,query: factRef, answer: z.object({ ended: z.boolean() }), handle: (call) => lineageOf(call)("endWaiver", call.query),
});
