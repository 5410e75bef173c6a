import { SERVICE } from "#core/access.ts";
import type { ApprovalRecord, VoidReason } from "#core/schemas/approval.ts";
import { timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { retiredAt, revisionById } from "../graph/rows.ts";
import { saveApproval } from "./rows.ts";
import type { ApprovalRow } from "./tables.ts";

const BY_SERVICE = { id: SERVICE.id, name: SERVICE.name };

export function voided(record: ApprovalRecord, reason: VoidReason, now: number): ApprovalRecord {
  return { ...record, state: "void", ended: { at: timestamp(now), by: BY_SERVICE, reason } };
}

export function expired(record: ApprovalRecord, at: number): ApprovalRecord {
  return { ...record, state: "expired", ended: { at: timestamp(at), by: BY_SERVICE } };
}

/** How an approval stands now. It is void or expired from that instant, before the alarm has stored it. */
export function currentRecord(
  context: LineageContext,
  { record, revision }: ApprovalRow,
): ApprovalRecord {
  if (revision === null) return record;
  const expiresAt = Date.parse(record.expiresAt);
  if (expiresAt <= context.now) return expired(record, expiresAt);
  const row = revisionById(context, revision);
  if (row.cause !== null) return voided(record, "stale", context.now);
  return retiredAt(context, row) === null ? record : voided(record, "retired", context.now);
}

/** Makes an open approval wait for more keys, if a rule asks for more than it did. It never asks for fewer. */
export function raiseNeeded(context: LineageContext, row: ApprovalRow, needed = 0): ApprovalRow {
  const { record } = row;
  if (needed <= record.needed || row.revision === null) return row;
  const state = record.approvedBy.length < needed ? "pending" : "approved";
  return saveApproval(context, row, { ...record, needed, state }, "raised");
}
