import { artifactInput, publishAnswer } from "#core/schemas/artifact.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams, requirePinnedSources } from "../lineage.ts";

export const publishRoute = route({
  id: "publish",
  method: "post",
  path: `${L}/artifacts`,
  summary: "Publish a revision",
  access: "publish",
  params: lineageParams,
  idempotent: true,
  body: artifactInput,
  answer: publishAnswer,
  handle(call) {
    requirePinnedSources(call.caller, [call.body]);
    return lineageOf(call)("publish", { artifact: call.body, idempotencyKey: call.idempotencyKey });
  },
});
