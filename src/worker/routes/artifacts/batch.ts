import { requireScope } from "#core/access.ts";
import { batchAnswer, batchInput } from "#core/schemas/artifact.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams, requirePinnedSources } from "../lineage.ts";

export const batchRoute = route({
  id: "batch",
  method: "post",
  path: `${L}/batch`,
  summary: "Observe and publish in order, all or nothing, under the scope of each",
  access: "anyKey",
  params: lineageParams,
  idempotent: true,
  body: batchInput,
  answer: batchAnswer,
  handle(call) {
    const { caller, body } = call;
    if (body.observations?.length) requireScope(caller, "observe");
    if (body.artifacts?.length) requireScope(caller, "publish");
    requirePinnedSources(caller, body.artifacts ?? []);
    return lineageOf(call)("batch", { batch: body, idempotencyKey: call.idempotencyKey });
  },
});
