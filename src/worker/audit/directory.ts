import { and, eq, sql } from "drizzle-orm";
import { type Caller, visiblePrefixes } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { invalidField } from "#core/problem.ts";
import type { DirectoryQuery } from "#core/schemas/lineage.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import type { ObjectKind } from "#platform/rpc.ts";
import { directory } from "#platform/tables/history.ts";

/** A page of the objects that a key reaches: faulted ones first, then by name. */
export async function listDirectory(
  env: Databases,
  kind: ObjectKind,
  caller: Caller,
  query: DirectoryQuery,
) {
  const [, health = "-1", name = ""] = /^(\d):(.+)$/.exec(query.after ?? "") ?? [];
  if (query.after !== undefined && name === "")
    throw invalidField("after", "must be the next of an earlier page");
  const prefixes = visiblePrefixes(caller);
  const size = query.limit ?? LIMITS.defaultPageItems;
  const rows = await withFirstDatabase(env, (db) =>
    db
      .select()
      .from(directory)
      .where(
        and(
          eq(directory.kind, kind),
          sql`(${directory.health}, ${directory.name}) > (${Number(health)}, ${name})`,
          // LIKE takes patterns of 50 bytes at most, and would read % and _ in the user's text.
          query.search
            ? sql`instr(lower(${directory.name}), lower(${query.search})) > 0`
            : undefined,
          prefixes &&
            sql`exists (select 1 from json_each(${JSON.stringify(prefixes)}) where instr(${directory.name}, value) = 1)`,
        ),
      )
      .orderBy(directory.health, directory.name)
      .limit(size + 1),
  );
  return cutPage(rows, size, (row) => `${row.health}:${row.name}`);
}
