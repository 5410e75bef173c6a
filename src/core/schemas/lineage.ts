import * as z from "zod";
import { IDLE_EXPIRY_MS } from "../limits.ts";
import * as field from "./fields.ts";
import { failingEndpoints } from "./notification.ts";
import { listedTroubles } from "./trouble.ts";

export const settings = z
  .strictObject({
    maxInvalidations: field.ordinal.max(10_000_000),
    maxDepth: field.ordinal.max(10_000_000),
    maxEvidenceAgeMs: field.durationMs(300_000),
    expireAfterIdleMs: z
      .union(
        [z.int().min(IDLE_EXPIRY_MS.least).max(IDLE_EXPIRY_MS.most), z.literal("never")],
        `must be "never", or a whole number from ${IDLE_EXPIRY_MS.least} to ${IDLE_EXPIRY_MS.most}`,
      )
      .optional()
      .describe("Deletes the lineage once it has been unused for this long."),
  })
  .meta({ id: "Settings" });
export type Settings = z.infer<typeof settings>;

export const DEFAULT_SETTINGS: Settings = {
  maxInvalidations: 100_000,
  maxDepth: 1000,
  maxEvidenceAgeMs: 5000,
};

export const FAULT_CAUSES = [
  "overflow",
  "integrity",
  "history_diverged",
  "attempt_disputed",
  "restored",
] as const;
export type FaultCause = (typeof FAULT_CAUSES)[number];

export const fault = z
  .object({ cause: z.enum(FAULT_CAUSES), detail: z.string(), since: field.time })
  .meta({ id: "Fault" });
export type Fault = z.infer<typeof fault>;

/** How far an object's history has reached D1. */
export const outboxStatus = z
  .object({
    seq: field.count,
    pending: field.count,
    oldestAt: field.time.optional(),
    failure: z.string().optional().describe("Why the last try to ship them failed."),
  })
  .meta({ id: "OutboxStatus" });
export type OutboxStatus = z.infer<typeof outboxStatus>;

export const lineageStatus = z
  .object({
    name: z.string(),
    createdAt: field.time,
    epoch: z.string(),
    faulted: z.boolean(),
    fault: fault.optional(),
    recovering: z.boolean(),
    restoring: z.boolean().optional().describe("True while a large restore replaces it."),
    settings,
    history: outboxStatus,
    unknownOutcomes: field.ordinal
      .optional()
      .describe("Allowed effects of which nobody knows whether they happened."),
    failingEndpoints,
  })
  .meta({ id: "Lineage" });
export type LineageStatus = z.infer<typeof lineageStatus>;

export const recovery = z.object({ done: z.boolean(), faulted: z.boolean(), epoch: z.string() });
export type Recovery = z.infer<typeof recovery>;

export const integrityCursor = z.strictObject({ revision: field.count, seq: field.count });

export const integrityInput = z.strictObject({
  after: integrityCursor.optional().describe("The `next` of the answer before."),
});
export type IntegrityInput = z.infer<typeof integrityInput>;

export const integrityReport = z.object({
  ok: z.boolean(),
  problems: z.array(
    z.object({ check: z.enum(["sqlite", "statuses", "history"]), detail: z.string() }),
  ),
  faulted: z.boolean(),
  next: integrityCursor.nullable(),
});
export type IntegrityReport = z.infer<typeof integrityReport>;

export const directoryQuery = z.strictObject({
  search: field.line(128).optional().describe("Part of the name."),
  only: z.literal("troubled").optional().describe("Leaves out those with no trouble."),
  after: field.label.optional(),
  limit: field.pageSize.optional(),
});
export type DirectoryQuery = z.infer<typeof directoryQuery>;

export const lineageQuery = directoryQuery.extend({
  first: z
    .literal("denying")
    .optional()
    .describe("Puts first, with their `denials`, those that denied in the last hour."),
});
export type LineageQuery = z.infer<typeof lineageQuery>;

export const lineagePage = z.object({
  lineages: z.array(
    z.looseObject({
      name: z.string(),
      createdAt: field.time,
      faulted: z.boolean(),
      fault: fault.optional(),
      ...listedTroubles,
      denials: z.object({ count: field.ordinal, lastAt: field.time }).optional(),
    }),
  ),
  next: z.string().nullable(),
});
export type LineagePage = z.infer<typeof lineagePage>;
