import { route } from "../../http/route.ts";
import { lineageStatus } from "../../../core/schemas/lineage.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";
import * as z from "zod";

export const getLineageRoute = route({
 id: "getLineage",
 method: "get",
 path: L,
 summary: "Read a lineage's health and settings",
 access: "read",
params: lineageParams,answer: z.object({ lineage: lineageStatus }), handle: async (call) => ({ lineage: await lineageOf(call)("status", {}) }),
});
