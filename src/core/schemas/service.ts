import * as z from "zod";
import * as field from "./fields.ts";

export const serviceStatus = z
  .object({
    version: z.string(),
    historyDays: field.count.describe("0 keeps all of it."),
    database: z.object({
      sizeBytes: field.count,
      limitBytes: field.count.describe("As set in STILLHOLDS_D1_LIMIT_MB."),
      pendingMigrations: z.array(z.string()),
      createdAt: field.time.optional().describe("When its first migration was applied."),
    }),
  })
  .meta({ id: "ServiceStatus" });
export type ServiceStatus = z.infer<typeof serviceStatus>;
