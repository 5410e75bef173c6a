import * as z from "zod";
import { Refusal } from "#core/problem.ts";
import { overview, overviewQuery } from "#core/schemas/overview.ts";
import { directoryStatus } from "#core/schemas/trouble.ts";
import { statusOfDirectory } from "../health/directory.ts";
import { metricsText } from "../health/metrics.ts";
import { text } from "../http/respond.ts";
import { type Route, route } from "../http/route.ts";
import { overviewOf } from "../overview/overview.ts";

const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

export const overviewRoutes: Route[] = [
  route({
    id: "getOverview",
    method: "get",
    path: "/v1/overview",
    summary: "Show recent denials by cause, decisions over time, and the approvals that wait",
    access: "read",
    query: overviewQuery,
    answer: overview,
    handle: ({ env, caller, query }) => overviewOf(env, caller, query),
  }),

  route({
    id: "getDirectory",
    method: "get",
    path: "/v1/directory",
    summary: "Count the lineages and sources, and say whether their lists are kept current",
    access: "read",
    answer: directoryStatus,
    handle: ({ env, caller }) => statusOfDirectory(env, caller),
  }),

  route({
    id: "getMetrics",
    method: "get",
    path: "/metrics",
    summary: "Give the whole service's figures to Prometheus. The key must have no prefixes",
    access: "read",
    answer: z.string(),
    answerType: PROMETHEUS_TEXT,
    async handle({ env, caller }) {
      if (caller.prefixes) {
        throw new Refusal(
          "forbidden",
          "Metrics cover the whole service, so they take a read key with no prefixes.",
        );
      }
      return text(await metricsText(env), PROMETHEUS_TEXT);
    },
  }),
];
