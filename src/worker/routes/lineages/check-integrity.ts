import { integrityInput, integrityReport } from "#core/schemas/lineage.ts";
import { json } from "../../http/respond.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const checkIntegrityRoute = route({
  id: "checkIntegrity",
  method: "post",
  path: `${L}/integrity`,
  summary: "Check the store, the statuses and the hash chain",
  access: "admin",
  params: lineageParams,
  body: integrityInput,
  answer: integrityReport,
  accepted: "Sound so far. Send `next` as `after` to go on.",
  async handle(call) {
    const report = await lineageOf(call)("checkIntegrity", call.body);
    return json(report, report.next ? 202 : 200);
  },
});
