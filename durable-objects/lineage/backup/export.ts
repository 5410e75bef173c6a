import * as z from "zod";
import { type Caller, mayRead } from "#core/access.ts";
import { sealPage } from "#core/backup-page.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import {
  BACKUP_FORMAT,
  BACKUP_PAGE_RECORDS,
  BACKUP_VERSION,
  type BackupPage,
  type BackupQuery,
  type BackupRecord,
} from "#core/schemas/backup.ts";
import { timestamp } from "#core/time.ts";
import { chainHead } from "#platform/object/outbox.ts";
import { nextId } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { generationFloor } from "../facts/generation-floor.ts";
import { stateOf } from "../state.ts";
import { facts, revisions } from "../tables.ts";
import { missedEventsOf } from "./missed-events.ts";
import { SECTIONS } from "./records.ts";

/** A page must fit into the body of a restore request. */
const PAGE_BYTES = 700_000;

const cursor = z.object({
  epoch: z.string(),
  seq: z.int(),
  lastFact: z.int(),
  lastRevision: z.int(),
  /** How many sections the version that began the export had. With others, `section` means another. */
  sections: z.int().optional(),
  section: z.int().min(0),
  position: z.array(z.union([z.string(), z.int()])).max(4),
});
type Cursor = z.infer<typeof cursor>;

const encoder = new TextEncoder();

/**
 * The lineage goes on working between pages. An export holds the facts and revisions that existed
 * at its start, each as it was when its page was read, and a restore takes the rest from history.
 */
export function exportPage(
  context: LineageContext,
  { after }: BackupQuery,
  caller: Caller,
): BackupPage {
  if (missedEventsOf(context)) {
    throw new Refusal(
      "history_incomplete",
      `${context.name} is behind its history, so an export would lack used onceKeys. Recover it first.`,
    );
  }
  const { epoch, settings } = stateOf(context);
  const { seq, hash } = chainHead(context);
  const from: Cursor =
    after === undefined
      ? {
          epoch,
          seq,
          lastFact: nextId(context, facts) - 1,
          lastRevision: nextId(context, revisions) - 1,
          sections: SECTIONS.length,
          section: 0,
          position: [],
        }
      : readCursor(after, epoch);
  const { records, next } = fillPage(context, from, caller);
  const at = timestamp(context.now);
  return sealPage({
    format: BACKUP_FORMAT,
    version: BACKUP_VERSION,
    lineage: context.name,
    start:
      after === undefined
        ? { at, seq, hash, settings, generationFloor: generationFloor(context), hasRequests: true }
        : undefined,
    after: after ?? null,
    records,
    next: next ? JSON.stringify(next) : null,
  });
}

function fillPage(context: LineageContext, from: Cursor, caller: Caller) {
  const showsValues = (source: string) => mayRead(caller, source || context.name);
  const records: BackupRecord[] = [];
  let next = from;
  let bytes = 0;
  for (const [section, read] of SECTIONS.entries()) {
    if (section < from.section) continue;
    if (section > from.section) next = { ...from, section, position: [] };
    for (const [position, record] of read(context, next.position, from, showsValues)) {
      bytes += encoder.encode(JSON.stringify(record)).length;
      if (records.length === BACKUP_PAGE_RECORDS || (bytes > PAGE_BYTES && records.length > 0))
        return { records, next };
      records.push(record);
      next = { ...from, section, position };
    }
  }
  return { records, next: null };
}

function readCursor(text: string, epoch: string): Cursor {
  let read: Cursor;
  try {
    read = cursor.parse(JSON.parse(text));
  } catch {
    throw invalidField("after", "must be the next of an earlier page");
  }
  if (read.sections !== SECTIONS.length)
    throw invalidField("after", "is from before the service was upgraded. Start again");
  if (read.epoch === epoch) return read;
  throw invalidField("after", "is from before a recovery, restore or deletion. Start again");
}
