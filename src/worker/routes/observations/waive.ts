import * as z from "zod";
import { waiver, waiverInput } from "#core/schemas/observation.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const waiveRoute = route({
  id: "waive",
  method: "post",
  path: `${L}/waivers`,
  summary: "Let one suspect fact pass for a time",
  access: "admin",
  params: lineageParams,
  body: waiverInput,
  answer: z.object({ waiver }),
  handle: (call) => lineageOf(call)("waive", call.body),
});
