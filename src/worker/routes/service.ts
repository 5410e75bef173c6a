import * as z from "zod";
import { serviceStatus } from "#core/schemas/service.ts";
import { cronStatus } from "#core/schemas/source.ts";
import { VERSION } from "#core/version.ts";
import { migrationNames } from "#migrations/d1/index.ts";
import { withFirstDatabase } from "#platform/databases.ts";
import { numberSetting } from "#platform/env.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { historyDays } from "../cron/retention.ts";
import { cronPeriodMs } from "../cron/scheduled.ts";
import { type Route, route } from "../http/route.ts";

const PAID_LIMIT_MB = 10_000;

const HAS_LEDGER = "select 1 from sqlite_master where name = 'd1_migrations'";
const LEDGER =
  "select name, strftime('%Y-%m-%dT%H:%M:%SZ', applied_at) as at from d1_migrations order by id";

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
    summary: "Show D1's size, and the migrations that it lacks",
    access: "read",
    answer: serviceStatus,
    handle: ({ env }) =>
      withFirstDatabase(env, async ({ $client: d1 }) => {
        const { results, meta } = await d1.prepare(HAS_LEDGER).all();
        const applied =
          results.length > 0
            ? (await d1.prepare(LEDGER).all<{ name: string; at: string }>()).results
            : [];
        return {
          version: VERSION,
          historyDays: historyDays(env),
          database: {
            sizeBytes: meta.size_after,
            limitBytes: numberSetting(env, "STILLHOLDS_D1_LIMIT_MB", PAID_LIMIT_MB) * 1_000_000,
            pendingMigrations: migrationNames.filter(
              (name) => !applied.some((row) => row.name === name),
            ),
            createdAt: applied[0]?.at,
          },
        };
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
