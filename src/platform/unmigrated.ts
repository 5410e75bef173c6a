import { type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";

/** The migration that made each table. */
const MIGRATIONS = {
  rules: "%_rules_and_endpoints.sql",
  endpoints: "%_rules_and_endpoints.sql",
  placements: "%_history_databases.sql",
  used_databases: "%_history_databases.sql",
};

/**
 * Runs a query on a table that a database lacks between a deploy and its migration, and then gives
 * no rows. That takes D1's word that the migration has not run: any other failure stays a failure.
 */
export async function noneIfUnmigrated<Row>(
  db: DrizzleD1Database,
  table: keyof typeof MIGRATIONS,
  query: PromiseLike<Row[]>,
): Promise<Row[]> {
  try {
    return await query;
  } catch (error) {
    const finds = async (statement: SQL) => (await db.all(statement)).length > 0;
    const has = (name: string) => finds(sql`select 1 from sqlite_master where name = ${name}`);
    const migrated =
      (await has(table)) ||
      ((await has("d1_migrations")) &&
        (await finds(sql`select 1 from d1_migrations where name like ${MIGRATIONS[table]}`)));
    if (migrated) throw error;
    return [];
  }
}
