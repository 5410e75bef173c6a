import { cronStatus } from "#core/schemas/source.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { cronPeriodMs } from "../../cron/scheduled.ts";
import { route } from "../../http/route.ts";

export const getCronRoute = route({
  id: "getCron",
  method: "get",
  path: "/v1/cron",
  summary: "Show when Cron last ran, and how far behind it is",
  access: "read",
  answer: cronStatus,
  handle: ({ env }) => d1Schedule(env.DB).status(Date.now(), cronPeriodMs(env)),
});
