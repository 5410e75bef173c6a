import { requireReach } from "#core/access.ts";
import { lineageRestoreAnswer, lineageRestoreInput } from "#core/schemas/backup.ts";
import { flush } from "../../audit/caught-up.ts";
import { json } from "../../http/respond.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const restoreLineageRoute = route({
  id: "restoreLineage",
  method: "post",
  path: `${L}/restore`,
  summary: "Replace a lineage with an export, page by page, and leave it faulted",
  access: "admin",
  params: lineageParams,
  body: lineageRestoreInput,
  answer: lineageRestoreAnswer,
  accepted: "The page is kept. Send the next.",
  async handle(call) {
    // A copy shows a source's fact to the lineage's readers, as a pin does.
    for (const record of call.body.page.records)
      if ("source" in record && record.source !== "") requireReach(call.caller, record.source);
    await flush(call.env, call.params.lineage);
    const answer = await lineageOf(call)("restorePage", call.body);
    return json(answer, answer.restored ? 200 : 202);
  },
});
