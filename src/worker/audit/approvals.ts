import { and, eq, gt, sql } from "drizzle-orm";
import { type Caller, hasScope, visiblePrefixes } from "#core/access.ts";
import { lineageOfStream } from "#core/decision-record.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { InboxPage, InboxQuery } from "#core/schemas/approval.ts";
import type { Actor } from "#core/schemas/fields.ts";
import type { Databases } from "#platform/databases.ts";
import { eventOfRow } from "#platform/history/packing.ts";
import { unaskedOf, withEachHistory, withHistoryOf } from "#platform/history/placement.ts";
import { streamName } from "#platform/history/store.ts";
import { events, openApprovals } from "#platform/tables/history.ts";

/** A key's read-only names count only if it may read. */
function shownPrefixes(caller: Caller): string[] | undefined {
  return hasScope(caller, "read") ? visiblePrefixes(caller) : caller.prefixes;
}

/** Open approvals in the lineages that a key reaches, oldest first. No lineage is asked. */
export async function listOpenApprovals(
  env: Databases,
  caller: Caller,
  { state = "pending", after, limit = LIMITS.defaultPageItems }: InboxQuery,
): Promise<InboxPage> {
  const [, askedAt = "0", id = ""] = /^(\d{1,15}):(.+)$/.exec(after ?? "") ?? [];
  if (after !== undefined && id === "")
    throw invalidField("after", "must be the next of an earlier page");
  const prefixes = shownPrefixes(caller);
  const gathered = await withEachHistory(env, (db) =>
    db
      .select()
      .from(openApprovals)
      .where(
        and(
          eq(openApprovals.state, state),
          sql`(${openApprovals.askedAt}, ${openApprovals.id}) > (${Number(askedAt)}, ${id})`,
          gt(openApprovals.expiresAt, Date.now()),
          prefixes &&
            sql`exists (select 1 from json_each(${JSON.stringify(prefixes)}) where instr(${openApprovals.lineage}, value) = 1)`,
        ),
      )
      .orderBy(openApprovals.askedAt, openApprovals.id)
      .limit(limit + 1),
  );
  const merged = gathered.found
    .flat()
    .sort((a, b) => a.askedAt - b.askedAt || (a.id < b.id ? -1 : 1));
  const { rows, next } = cutPage(merged, limit, (row) => `${row.askedAt}:${row.id}`);
  return { approvals: rows.map((row) => row.record), next, ...unaskedOf(gathered) };
}

/** The lineage that holds an approval, by history. */
export async function lineageOfApproval(
  env: Databases,
  caller: Caller,
  approvalId: string,
): Promise<string> {
  const { found, failure } = await withEachHistory(env, (db) =>
    db
      .select({ stream: events.stream })
      .from(events)
      .where(and(eq(events.subject, approvalId), sql`${events.type} like 'approval.%'`))
      .limit(1),
  );
  const [lineage] = found.flat().map(({ stream }) => lineageOfStream(stream));
  const visible = shownPrefixes(caller)?.some((prefix) => lineage?.startsWith(prefix)) ?? true;
  if (lineage !== undefined && visible) return lineage;
  throw (
    failure ??
    new Refusal(
      "approval_not_found",
      `History has no approval ${quote(approvalId)} in the lineages that this key reaches. Check the id, or name its lineage.`,
    )
  );
}

/** Who published a revision, by history. Nothing if it was carried forward, since others then had a part. */
export async function publisherInHistory(
  env: Databases,
  lineage: string,
  closureDigest: string,
): Promise<Actor | undefined> {
  const stream = { kind: "lineage", name: lineage } as const;
  const found = await withHistoryOf(env, stream, (db) =>
    db
      .select()
      .from(events)
      .where(
        and(
          eq(events.subject, closureDigest),
          eq(events.type, "artifact.published"),
          sql`+${events.stream} = ${streamName(stream)}`,
        ),
      )
      .limit(2),
  );
  const [event, other] = found.map(eventOfRow);
  return other || event?.data.carriedFrom !== undefined ? undefined : event?.actor;
}
