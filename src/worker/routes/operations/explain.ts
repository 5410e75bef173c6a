import * as z from "zod";
import { explanation } from "#core/schemas/audit.ts";
import * as field from "#core/schemas/fields.ts";
import { explain } from "../../audit/explain.ts";
import { route } from "../../http/route.ts";

export const explainRoute = route({
  id: "explain",
  method: "get",
  path: "/v1/decisions/{decisionId}",
  summary: "Say what a decision rested on, and what came of it",
  access: "read",
  params: z.object({ decisionId: field.label }),
  query: field.pageQuery.pick({ after: true }),
  answer: explanation,
  handle: ({ env, caller, params, query }) => explain(env, caller, params.decisionId, query.after),
});
