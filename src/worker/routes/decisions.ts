import * as z from "zod";
import { requireVisible } from "#core/access.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { decisionPage, decisionQuery, explanation, referenceQuery } from "#core/schemas/audit.ts";
import * as field from "#core/schemas/fields.ts";
import { listDecisions } from "../audit/decisions.ts";
import { explain } from "../audit/explain.ts";
import { flush, flushSome } from "../audit/history.ts";
import { findDecisions } from "../audit/references.ts";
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
      const { seq, pending } = await lineageOf(call)("flush", {});
      const page = await listDecisions(call.env, call.params.lineage, seq, call.query);
      return call.query.after === undefined ? { ...page, mayLackNewest: pending > 0 } : page;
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
    async handle({ env, caller, query }) {
      if (query.lineage !== undefined) requireVisible(caller, query.lineage);
      const look = () => findDecisions(env, caller, query);
      if (query.after !== undefined) return look();
      if (query.lineage !== undefined) {
        const shipped = await flush(env, query.lineage);
        return { ...(await look()), mayLackNewest: !shipped };
      }
      // Any lineage may hold a decision that D1 lacks. Each has time to ship it, but not all can be asked.
      const [page] = await Promise.all([look(), scheduler.wait(SERVICE_LIMITS.trailMs)]);
      await flushSome(
        env,
        page.decisions.map((decision) => decision.lineage),
      );
      return { ...(await look()), mayLackNewest: true };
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
