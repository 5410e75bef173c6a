import * as z from "zod";
import { WINDOWS } from "../limits.ts";
import { approvalRecord } from "./approval.ts";
import { change } from "./artifact.ts";
import { decisionRecord } from "./audit.ts";
import * as field from "./fields.ts";
import { denial } from "./lease.ts";

export type Window = (typeof WINDOWS)[number];

export const overviewQuery = z.strictObject({
  window: z.enum(WINDOWS).optional().describe("How far back to look. By default, an hour."),
});
export type OverviewQuery = z.infer<typeof overviewQuery>;

export const denialCause = z
  .object({
    reason: z
      .union([change.shape.reason, z.literal("suspect"), denial.shape.code])
      .describe("What happened to the fact or the artifact. With neither, the denial's code."),
    source: z.string().optional(),
    key: z.string().optional().describe("`order:*` stands for own facts such as `order:42`."),
    artifact: z.string().optional(),
    claim: z.string().optional().describe("The id of a synced claim."),
    rule: z.string().optional(),
  })
  .meta({ id: "DenialCause" });
export type DenialCause = z.infer<typeof denialCause>;

const denyingLineage = z.object({ name: z.string(), count: field.ordinal, lastAt: field.time });
export type DenyingLineage = z.infer<typeof denyingLineage>;

const causeGroup = z
  .object({
    cause: denialCause,
    count: field.ordinal,
    lastAt: field.time,
    lineageCount: field.count,
    lineages: z.array(denyingLineage).describe("The few with the most."),
    latest: decisionRecord.optional().describe("Left out once history has dropped it."),
  })
  .meta({ id: "CauseGroup" });
export type CauseGroup = z.infer<typeof causeGroup>;

const causeList = z.object({
  count: field.count,
  causes: z.array(causeGroup).describe("Those behind the most denials, largest first."),
  otherCauses: field.count,
});
export type CauseList = z.infer<typeof causeList>;

const period = z.object({
  at: field.time.describe("When it began."),
  allowed: field.count,
  denied: field.count,
  wouldDeny: field.count,
});
export type Period = z.infer<typeof period>;

export const overview = z
  .object({
    window: z.enum(WINDOWS),
    periods: z
      .array(period)
      .describe("The minutes of an hour or the hours of a day, oldest first."),
    allowed: field.count,
    denied: causeList,
    wouldDeny: causeList.describe("What shadow rules, and callers in shadow mode, let pass."),
    lineageCount: field.count.describe("How many lineages denied."),
    lineages: z.array(denyingLineage).describe("Those that denied most."),
    approvals: z.object({
      waiting: field.count,
      more: z.boolean().describe("More wait than were counted."),
      oldest: z.array(approvalRecord),
    }),
    behind: z.boolean().describe("The newest decisions have not been counted yet."),
    crowded: z
      .boolean()
      .describe("A period had more lineages than it can name. Some are missing from the lists."),
    unaskedDatabases: field.unaskedDatabases,
  })
  .meta({ id: "Overview" });
export type Overview = z.infer<typeof overview>;
