import * as z from "zod";
import * as field from "./fields.ts";

/** What can be wrong with one lineage or source. These are also the doctor's codes for it. */
export const TROUBLES = [
  "lineage_faulted",
  "attempt_indeterminate",
  "attempt_disputed",
  "outcome_unknown",
  "webhook_gap",
  "check_failing",
  "source_suspect",
  "change_unsettled",
  "endpoint_failing",
  "outbox_backlog",
] as const;
export type Trouble = (typeof TROUBLES)[number];

/** The part that the lists of lineages and of sources share. */
export const listedTroubles = {
  troubles: z.array(z.enum(TROUBLES)).optional().describe("Left out if there are none."),
  backlog: z
    .object({ events: field.ordinal, since: field.time })
    .optional()
    .describe("Events that wait for D1, once the oldest has waited a minute."),
};

export const directoryStatus = z
  .object({
    lineages: field.count,
    sources: field.count,
    writeFailure: z
      .object({ detail: z.string(), quota: z.string().optional() })
      .optional()
      .describe("Set if D1 takes no writes. The lists may then lack new trouble."),
  })
  .meta({ id: "DirectoryStatus" });
export type DirectoryStatus = z.infer<typeof directoryStatus>;
