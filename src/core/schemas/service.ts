import * as z from "zod";
import * as field from "./fields.ts";
import { failingEndpoints } from "./notification.ts";

const databaseStatus = z.object({
  number: field.ordinal,
  sizeBytes: field.count,
  limitBytes: field.count.describe("As set in STILLHOLDS_D1_LIMIT_MB."),
  hasRoom: z.boolean().describe("Whether it is small enough to be given new lineages and sources."),
  pendingMigrations: z.array(z.string()),
  createdAt: field.time.optional().describe("When its first migration was applied."),
});
export type DatabaseStatus = z.infer<typeof databaseStatus>;

export const serviceStatus = z
  .object({
    version: z.string(),
    runsIn: z.enum(["serve", "cloudflare"]).optional(),
    historyDays: field.count.describe("0 keeps all of it."),
    database: databaseStatus.omit({ number: true, hasRoom: true }).describe("The first database."),
    databases: z.array(databaseStatus).optional().describe("Each database that answered."),
    unaskedDatabases: z
      .array(z.object({ number: field.ordinal, detail: z.string() }))
      .optional()
      .describe("Those that did not answer, or that hold history and are not bound."),
    failingEndpoints,
  })
  .meta({ id: "ServiceStatus" });
export type ServiceStatus = z.infer<typeof serviceStatus>;
