import * as z from "zod";
import { lineageStatus } from "#core/schemas/lineage.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getLineageRoute = route({
  id: "getLineage",
  method: "get",
  path: L,
  summary: "Read a lineage's health and settings",
  access: "read",
  params: lineageParams,
  answer: z.object({ lineage: lineageStatus }),
  handle: async (call) => ({ lineage: await lineageOf(call)("status", {}) }),
});
