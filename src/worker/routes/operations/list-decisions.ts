import { decisionPage, decisionQuery } from "#core/schemas/audit.ts";
import { listDecisions } from "../../audit/decisions.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const listDecisionsRoute = route({
  id: "listDecisions",
  method: "get",
  path: `${L}/decisions`,
  summary: "List a lineage's decisions from history, newest first",
  access: "read",
  params: lineageParams,
  query: decisionQuery,
  answer: decisionPage,
  async handle(call) {
    const { seq } = await lineageOf(call)("flush", {});
    return listDecisions(call.env.DB, call.params.lineage, seq, call.query);
  },
});
