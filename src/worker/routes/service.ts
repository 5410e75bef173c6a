import * as z from "zod";
import { serviceStatus } from "#core/schemas/service.ts";
import { cronStatus } from "#core/schemas/source.ts";
import { VERSION } from "#core/version.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { cronPeriodMs } from "../cron/scheduled.ts";
import { statusOfService } from "../health/service-status.ts";
import { type Route, route } from "../http/route.ts";
import { failingServiceEndpoints } from "../service-endpoints.ts";

export const serviceRoutes: Route[] = [
  route({
    id: "health",
    method: "get",
    path: "/health",
    summary: "Say that the Worker is running",
    access: "public",
    answer: z.object({ ok: z.literal(true), version: z.string() }),
    handle: () => ({ ok: true as const, version: VERSION }),
  }),

  route({
    id: "getServiceStatus",
    method: "get",
    path: "/v1/status",
    summary: "Show each database's size, and the migrations that it lacks",
    access: "read",
    answer: serviceStatus,
    handle: async ({ env, caller }) => ({
      ...(await statusOfService(env)),
      failingEndpoints: await failingServiceEndpoints(env, caller),
    }),
  }),

  route({
    id: "getCron",
    method: "get",
    path: "/v1/cron",
    summary: "Show when Cron last ran, and how far behind it is",
    access: "read",
    answer: cronStatus,
    handle: ({ env }) => d1Schedule(env).status(Date.now(), cronPeriodMs(env)),
  }),
];
