import * as field from "#core/schemas/fields.ts";
import { recovery } from "#core/schemas/lineage.ts";
import { json } from "../../http/respond.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const recoverRoute = route({
  id: "recover",
  method: "post",
  path: `${L}/recover`,
  summary: "Recompute a faulted lineage and start a new epoch",
  access: "admin",
  params: lineageParams,
  body: field.empty,
  answer: recovery,
  accepted: "Recovery goes on by itself. Call again to see it end.",
  async handle(call) {
    const answer = await lineageOf(call)("recover", {});
    return json(answer, answer.done ? 200 : 202);
  },
});
