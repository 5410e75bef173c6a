import * as z from "zod";
import { requireVisible } from "#core/access.ts";
import { decisionPage, decisionQuery, explanation, referenceQuery } from "#core/schemas/audit.ts";
import * as field from "#core/schemas/fields.ts";
import { findDecisions, listDecisions } from "../audit/decisions.ts";
import { explain } from "../audit/explain.ts";
import { caughtUp } from "../audit/history.ts";
import { LINEAGE, lineageOf, lineageParams } from "../http/lineage-path.ts";
import { type Route, route } from "../http/route.ts";

export const decisionRoutes: Route[] = [
  route({
    id: "listDecisions",
    method: "get",
    path: `${LINEAGE}/decisions`,
    summary: "List a lineage's decisions from history, newest first",
    access: "read",
    params: lineageParams,
    query: decisionQuery,
    answer: decisionPage,
    async handle(call) {
      const { seq } = await lineageOf(call)("flush", {});
      return listDecisions(call.env, call.params.lineage, seq, call.query);
    },
  }),

  route({
    id: "findDecisions",
    method: "get",
    path: "/v1/decisions",
    summary: "Find the decisions that carry a reference, newest first",
    access: "read",
    query: referenceQuery,
    answer: decisionPage,
    handle({ env, caller, query }) {
      if (query.lineage !== undefined) requireVisible(caller, query.lineage);
      return caughtUp(
        env,
        () => findDecisions(env, caller, query),
        (page) => page.decisions.map((decision) => decision.lineage),
        query.lineage,
      );
    },
  }),

  route({
    id: "explain",
    method: "get",
    path: "/v1/decisions/{decisionId}",
    summary: "Say what a decision rested on, and what came of it",
    access: "read",
    params: z.object({ decisionId: field.label }),
    query: field.pageQuery.pick({ after: true }),
    answer: explanation,
    handle: ({ env, caller, params, query }) =>
      explain(env, caller, params.decisionId, query.after),
  }),
];
