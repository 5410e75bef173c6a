import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { approvalRecord } from "./approval.ts";
import { COMPLETENESS, STALE_ACTIONS } from "./artifact.ts";
import * as field from "./fields.ts";
import { settings } from "./lineage.ts";
import { FAILURES, narrowingShape } from "./narrowing.ts";
import { FACT_STATUSES } from "./observation.ts";

export const BACKUP_FORMAT = "stillholds.lineage";
export const BACKUP_VERSION = 1;
export const BACKUP_PAGE_RECORDS = 2000;

/** Milliseconds since 1970. */
const instant = z.int();
/** A number that means something within one export only. */
const row = field.ordinal;

const pinKey = { generation: field.count, narrowing: z.string(), serial: field.ordinal };

export const backupRecord = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("source"), source: field.name, incarnation: z.string() }),
  z.strictObject({
    type: z.literal("fact"),
    id: row,
    source: z.string(),
    key: field.key,
    version: z.string(),
    digest: z.string(),
    generation: field.count,
    state: z.enum(FACT_STATUSES),
    observedAt: instant,
    validForMs: field.count.nullable(),
    doubtAt: instant.nullable(),
    cause: z.string().nullable(),
    stamp: z.int(),
    replaced: z.boolean(),
    value: z.string().optional().describe("As JSON text."),
  }),
  z.strictObject({
    type: z.literal("version"),
    fact: row,
    generation: field.count,
    version: z.string(),
    digest: z.string().nullable(),
    value: z.string().optional().describe("As JSON text, for a past generation that is pinned."),
  }),
  z.strictObject({
    type: z.literal("pin"),
    fact: row,
    ...pinKey,
    terms: z.strictObject(narrowingShape),
    since: field.count,
    judgedTo: z.int().nullable(),
    failure: z.enum([...FAILURES, "outdated"]).nullable(),
    failedAt: field.count.nullable(),
  }),
  z.strictObject({
    type: z.literal("revision"),
    id: row,
    artifact: field.key,
    revision: field.ordinal,
    stale: z
      .strictObject({
        id: row,
        at: instant,
        fact: row.nullable(),
        generation: field.count.nullable(),
        artifact: z.string().nullable(),
        supersededBy: field.ordinal.nullable(),
        narrowing: field.digestText.optional(),
      })
      .optional(),
    dormant: z.boolean(),
    height: field.ordinal,
    expiresAt: instant.nullable(),
    retiredAt: instant.nullable(),
    kind: field.label,
    action: z.enum(STALE_ACTIONS),
    ownCompleteness: z.enum(COMPLETENESS),
    completeness: z.enum(COMPLETENESS),
    payloadDigest: field.digestText,
    closureDigest: field.digestText,
    effectDigests: z.array(field.digestText).nullable(),
    sources: z.array(field.name).nullable(),
    narrow: z.literal(true).optional(),
    publishedAt: instant,
    publishers: z.array(field.actor).nullable().optional(),
    payload: z.string().describe("As canonical JSON text."),
    facts: field.list(
      z.strictObject({
        fact: row,
        generation: field.count,
        required: z.boolean(),
        pins: field
          .list(z.strictObject({ ...pinKey, required: z.boolean() }), LIMITS.dependencies)
          .optional(),
      }),
      LIMITS.dependencies,
    ),
    parents: field.list(
      z.strictObject({ parent: row, required: z.boolean() }),
      LIMITS.dependencies,
    ),
  }),
  z.strictObject({
    type: z.literal("artifact"),
    id: field.key,
    latest: field.ordinal,
    liveFrom: field.ordinal,
    liveContent: z.string().nullable(),
  }),
  z.strictObject({ type: z.literal("onceKey"), onceKey: field.label, decisionId: z.string() }),
  z.strictObject({
    type: z.literal("request"),
    requestKey: z.string(),
    decisionId: z.string(),
    keepUntil: instant,
  }),
  z.strictObject({ type: z.literal("approval"), approval: approvalRecord }),
  z.strictObject({
    type: z.literal("protected"),
    source: z.string(),
    key: z.string(),
    decisionId: z.string(),
    generation: z.int().min(0),
    preparedAt: field.time.nullable(),
    target: z.string(),
    tokenDigest: z.string(),
    state: z.enum(["open", "untold", "moved"]),
  }),
]);
export type BackupRecord = z.infer<typeof backupRecord>;

const position = z.string().max(4096);

export const backupPage = z
  .strictObject({
    format: z.literal(BACKUP_FORMAT),
    version: z.literal(BACKUP_VERSION, "was written by a newer version: upgrade stillholds"),
    lineage: field.name,
    start: z
      .strictObject({
        at: field.time,
        seq: field.count.describe("The last event before the export began."),
        hash: field.digestText,
        settings: settings.partial(),
        generationFloor: field.count,
        hasRequests: z.boolean().optional().describe("Whether it lists the used request keys."),
      })
      .optional()
      .describe("On the first page."),
    after: position.nullable(),
    records: field.list(backupRecord, BACKUP_PAGE_RECORDS),
    next: position.nullable(),
    digest: field.digestText.describe("Of the rest of the page, in the domain `export`."),
  })
  .meta({ id: "LineageExport" });
export type BackupPage = z.infer<typeof backupPage>;

export const backupQuery = z.strictObject({ after: position.optional() });
export type BackupQuery = z.infer<typeof backupQuery>;

export const lineageRestoreInput = z.strictObject({
  page: backupPage,
  withoutHistory: z
    .boolean()
    .optional()
    .describe("Go on although history cannot say what happened after the export."),
});
export type LineageRestoreInput = z.infer<typeof lineageRestoreInput>;

export const lineageRestoreAnswer = z.object({
  restored: z.boolean().describe("False until the last page. Nothing changes before then."),
  epoch: z.string().optional(),
});
export type LineageRestoreAnswer = z.infer<typeof lineageRestoreAnswer>;
