import { and, count, eq, lt, or, type SQL, sql } from "drizzle-orm";
import { type Caller, visiblePrefixes } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import type { DirectoryQuery, LineagePage, LineageQuery } from "#core/schemas/lineage.ts";
import type { DirectoryStatus } from "#core/schemas/trouble.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { restoreIdOf } from "#platform/env.ts";
import { HEALTH } from "#platform/history/store.ts";
import type { ObjectKind } from "#platform/rpc.ts";
import { directory } from "#platform/tables/history.ts";
import { denyingLineages, recentDecisions } from "../overview/recent.ts";
import { tally } from "../overview/tables.ts";

const BAD_POSITION = "must be the next of an earlier page";

function reachedBy(caller: Caller): SQL | undefined {
  const prefixes = visiblePrefixes(caller);
  return (
    prefixes &&
    sql`exists (select 1 from json_each(${JSON.stringify(prefixes)}) where instr(${directory.name}, value) = 1)`
  );
}

/** An object learns of a restore when it is next asked. Until then the list speaks for it. */
const RESTORED = {
  lineage: { faulted: true, troubles: ["lineage_faulted"] },
  source: { suspect: true, troubles: ["source_suspect"] },
};

function isTroubled(env: Databases): SQL | undefined {
  const restoreId = restoreIdOf(env);
  return or(
    lt(directory.health, HEALTH.healthy),
    restoreId ? sql`${directory.summary} ->> '$.restoreId' is not ${restoreId}` : undefined,
  );
}

function wantedBy(
  env: Databases,
  kind: ObjectKind,
  caller: Caller,
  query: DirectoryQuery,
): SQL | undefined {
  return and(
    eq(directory.kind, kind),
    query.only === "troubled" ? isTroubled(env) : undefined,
    // LIKE takes patterns of 50 bytes at most, and would read % and _ in the user's text.
    query.search ? sql`instr(lower(${directory.name}), lower(${query.search})) > 0` : undefined,
    reachedBy(caller),
  );
}

function shown(env: Databases, { kind, name, summary }: typeof directory.$inferSelect) {
  const { restoreId, ...listed } = JSON.parse(summary);
  const isOutdated = restoreId !== (restoreIdOf(env) ?? restoreId);
  return { name, ...listed, ...(isOutdated && RESTORED[kind]) };
}

/** A page of the objects that a key reaches: faulted ones, then others in trouble, each by name. */
export async function listDirectory(
  env: Databases,
  kind: ObjectKind,
  caller: Caller,
  query: DirectoryQuery,
  condition?: SQL,
) {
  const [, health = "-1", name = ""] = /^(\d):(.+)$/.exec(query.after ?? "") ?? [];
  if (query.after !== undefined && name === "") throw invalidField("after", BAD_POSITION);
  const size = query.limit ?? LIMITS.defaultPageItems;
  const found = await withFirstDatabase(env, (db) =>
    db
      .select()
      .from(directory)
      .where(
        and(
          wantedBy(env, kind, caller, query),
          sql`(${directory.health}, ${directory.name}) > (${Number(health)}, ${name})`,
          condition,
        ),
      )
      .orderBy(directory.health, directory.name)
      .limit(size + 1),
  );
  const { rows, next } = cutPage(found, size, (row) => `${row.health}:${row.name}`);
  return { rows: rows.map((row) => shown(env, row)), next };
}

/** With `first=denying`, the lineages that denied in the last hour come before all the others. */
export async function listLineages(
  env: Databases,
  caller: Caller,
  query: LineageQuery,
): Promise<LineagePage> {
  if (!query.first) {
    const { rows, next } = await listDirectory(env, "lineage", caller, query);
    return { lineages: rows, next };
  }
  // The list must still work while the counts cannot be read, as before their migration.
  const denying = await recentDecisions(env, caller, "hour").then(denyingLineages, orNone);
  const names = JSON.stringify(denying.slice(0, LIMITS.pageItems).map(({ name }) => name));
  const isDenying = sql`${directory.name} in (select value from json_each(${names}))`;
  const size = query.limit ?? LIMITS.defaultPageItems;
  const position = /^denying:(\d{1,9})$/.exec(query.after ?? "denying:0");
  const start = Number(position?.[1]);
  const listed = position ? await denyingRows(env, caller, query, isDenying) : new Map();
  const marked = denying
    .flatMap(({ name, ...denials }) => (listed.has(name) ? { ...listed.get(name), denials } : []))
    .slice(start);
  if (marked.length >= size)
    return { lineages: marked.slice(0, size), next: `denying:${start + size}` };
  const rest = { ...query, after: position ? undefined : query.after, limit: size - marked.length };
  const { rows, next } = await listDirectory(env, "lineage", caller, rest, sql`not ${isDenying}`);
  return { lineages: [...marked, ...rows], next };
}

function orNone(error: unknown): [] {
  if (error instanceof Refusal && error.problem.code === "unavailable") return [];
  throw error;
}

async function denyingRows(env: Databases, caller: Caller, query: DirectoryQuery, isDenying: SQL) {
  const rows = await withFirstDatabase(env, (db) =>
    db
      .select()
      .from(directory)
      .where(and(wantedBy(env, "lineage", caller, query), isDenying)),
  );
  return new Map(rows.map((row) => [row.name, shown(env, row)]));
}

/** How many objects a key reaches, and whether those in trouble can still say so. */
export async function statusOfDirectory(env: Databases, caller: Caller): Promise<DirectoryStatus> {
  const counts = await withFirstDatabase(env, (db) =>
    db
      .select({ kind: directory.kind, listed: count() })
      .from(directory)
      .where(reachedBy(caller))
      .groupBy(directory.kind),
  );
  const countOf = (kind: ObjectKind) => counts.find((row) => row.kind === kind)?.listed ?? 0;
  const status = { lineages: countOf("lineage"), sources: countOf("source") };
  try {
    await withFirstDatabase(env, (db) => db.update(tally).set({ probedAt: Date.now() }));
    return status;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { detail, quota } = error.problem;
    return { ...status, writeFailure: { detail, quota: quota ? String(quota) : undefined } };
  }
}
