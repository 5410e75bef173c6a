import { sqliteTable } from "drizzle-orm/sqlite-core";
import { sha256Hex } from "#core/digest.ts";
import { KEPT_MS } from "#core/limits.ts";
import { quote, Refusal } from "#core/problem.ts";
import { type ApprovalRecord, isOpen } from "#core/schemas/approval.ts";
import { remembered } from "#platform/object/remembered.ts";
import { inserter, nextId, saver, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type ApprovalRow, approvals, narrowColumns } from "./tables.ts";

/** The same table without its effect, so that reading or saving a row leaves the effect alone. */
export const narrowApprovals = sqliteTable("approvals", narrowColumns());

/** The rows of open approvals, in terms that `approvals_due` can serve. */
export const OPEN = "approvals.revision > 0 and approvals.due_at is not null";

/** The rows whose id starts with ?1 and whose effect is ?2. Every hex digit sorts before `g`. */
export const OF_EFFECT = `approval_id > ?1 and approval_id < ?1 || 'g'
  and json_extract(record, '$.effectDigest') = ?2`;

const select = selecter(narrowApprovals, "where approval_id = ?");
const insert = inserter(approvals);

/** Writes a row and no event. Use {@link saveApproval} for a step that history has not seen. */
export const storeApproval = saver(narrowApprovals);

/** Most lineages never ask for an approval, and their gates should not pay for looking. */
const usage = remembered((context: LineageContext) => ({
  any: scalar(context, "select 1 from approvals limit 1") !== null,
}));

export function hasApprovals(context: LineageContext): boolean {
  return usage(context).any;
}

/** What an approval binds. The closure digest stands for the lineage, the revision and its pins. */
type Bound = Pick<ApprovalRecord, "closureDigest" | "effectDigest">;

/** How the id of every approval of one effect starts, so that one index finds them by either. */
export function idPrefixOf(effectDigest: string): string {
  return `apr_${effectDigest.slice("sha256:".length).slice(0, 12)}`;
}

/** The same thing always gets the same id. */
export function approvalIdOf({ closureDigest, effectDigest }: Bound): string {
  return idPrefixOf(effectDigest) + sha256Hex(`${closureDigest}\n${effectDigest}`).slice(0, 20);
}

export function findApproval(context: LineageContext, id: string): ApprovalRow | undefined {
  return select(context, id)[0];
}

export function requireApproval(context: LineageContext, id: string): ApprovalRow {
  const row = findApproval(context, id);
  if (row) return row;
  throw new Refusal(
    "approval_not_found",
    `${context.name} has no approval ${quote(id)}. Check the id and the lineage.`,
  );
}

/** The approval of one effect on one revision. An id holds only part of each digest, so both are compared. */
export function approvalFor(context: LineageContext, bound: Bound): ApprovalRow | undefined {
  const row = findApproval(context, approvalIdOf(bound));
  const { closureDigest, effectDigest } = row?.record ?? {};
  const same = closureDigest === bound.closureDigest && effectDigest === bound.effectDigest;
  return same ? row : undefined;
}

/** Whether approval of an effect was ever asked for in this lineage, on any revision. */
export function wasAskedFor(context: LineageContext, effectDigest: string): boolean {
  const text = `select 1 from approvals where ${OF_EFFECT} limit 1`;
  return scalar(context, text, idPrefixOf(effectDigest), effectDigest) !== null;
}

/** Adds a row, and no event. */
export function insertApproval(
  context: LineageContext,
  fields: Omit<typeof approvals.$inferSelect, "id" | "approvalId">,
): ApprovalRow {
  const row = { ...fields, id: nextId(context, approvals), approvalId: fields.record.id };
  insert(context, row);
  usage(context).any = true;
  return row;
}

/** Puts the whole record in history. D1's list of open approvals, and a restore, are made from that. */
export function recordStep(context: LineageContext, step: string, approval: ApprovalRecord): void {
  context.record(`approval.${step}`, { approval }, { subject: approval.id });
}

/** Stores an approval's next step with its event, which is named for the new state unless `step` is given. */
export function saveApproval(
  context: LineageContext,
  row: ApprovalRow,
  record: ApprovalRecord,
  step: string = record.state,
): ApprovalRow {
  const saved = isOpen(record.state)
    ? { ...row, record, dueAt: Date.parse(record.expiresAt) }
    : { ...row, record, revision: null, dueAt: row.dueAt && context.now + KEPT_MS.approvedEffect };
  storeApproval(context, saved);
  recordStep(context, step, record);
  return saved;
}
