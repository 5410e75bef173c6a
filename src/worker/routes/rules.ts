import * as z from "zod";
import { Refusal } from "#core/problem.ts";
import { termsOf } from "#core/rules/terms.ts";
import * as field from "#core/schemas/fields.ts";
import { historyPage } from "#core/schemas/history.ts";
import { ruleAnswer, ruleInput, ruleList } from "#core/schemas/rule.ts";
import { serviceHistory } from "../audit/service-history.ts";
import { type Route, route } from "../http/route.ts";
import { deleteRule, listRules, putRule } from "../rules/store.ts";

const one = {
  path: "/v1/rules/{name}",
  access: "operator",
  params: z.object({ name: field.name }),
} as const;

export const ruleRoutes: Route[] = [
  route({
    id: "listRules",
    method: "get",
    path: "/v1/rules",
    summary: "List the rules by name",
    access: "operator",
    answer: ruleList,
    handle: async ({ env }) => ({ rules: await listRules(env) }),
  }),

  route({
    ...one,
    id: "putRule",
    method: "put",
    summary: "Say what an effect must rest on, or replace such a rule",
    body: ruleInput,
    answer: ruleAnswer,
    handle: async ({ env, caller, params, body }) => ({
      rule: await putRule(env, caller, params.name, termsOf(body)),
    }),
  }),

  route({
    ...one,
    id: "getRule",
    method: "get",
    summary: "Read a rule",
    answer: ruleAnswer,
    async handle({ env, params }) {
      const rule = (await listRules(env)).find(({ name }) => name === params.name);
      if (rule) return { rule };
      throw new Refusal(
        "rule_not_found",
        `There is no rule ${params.name}. GET /v1/rules lists them.`,
      );
    },
  }),

  route({
    ...one,
    id: "deleteRule",
    method: "delete",
    summary: "Remove a rule",
    answer: z.object({ deleted: z.boolean() }),
    handle: async ({ env, caller, params }) => ({
      deleted: await deleteRule(env, caller, params.name),
    }),
  }),

  route({
    id: "getServiceHistory",
    method: "get",
    path: "/v1/history",
    summary: "Read who changed the rules and the service's endpoints, oldest first",
    access: "operator",
    query: field.pageQuery,
    answer: historyPage,
    handle: ({ env, query }) => serviceHistory(env, query),
  }),
];
