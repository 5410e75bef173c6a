import { publishAnswer } from "#core/schemas/artifact.ts";
import * as field from "#core/schemas/fields.ts";
import { route } from "../../http/route.ts";
import { artifactParams, L, lineageOf } from "../lineage.ts";

export const carryForwardRoute = route({
  id: "carryForward",
  method: "post",
  path: `${L}/artifacts/{id}/carry-forward`,
  summary: "Publish the same payload again on inputs whose content is unchanged",
  access: "publish",
  params: artifactParams,
  idempotent: true,
  body: field.empty,
  answer: publishAnswer,
  handle: (call) =>
    lineageOf(call)("carryForward", { id: call.params.id, idempotencyKey: call.idempotencyKey }),
});
