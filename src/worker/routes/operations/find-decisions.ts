import { requireReach } from "#core/access.ts";
import { decisionPage, referenceQuery } from "#core/schemas/audit.ts";
import { caughtUp } from "../../audit/caught-up.ts";
import { findDecisions } from "../../audit/decisions.ts";
import { route } from "../../http/route.ts";

export const findDecisionsRoute = route({
  id: "findDecisions",
  method: "get",
  path: "/v1/decisions",
  summary: "Find the decisions that carry a reference, newest first",
  access: "read",
  query: referenceQuery,
  answer: decisionPage,
  handle({ env, caller, query }) {
    if (query.lineage !== undefined) requireReach(caller, query.lineage);
    return caughtUp(
      env,
      () => findDecisions(env.DB, caller, query),
      (page) => page.decisions.map((decision) => decision.lineage),
      query.lineage,
    );
  },
});
