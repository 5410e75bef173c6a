import { type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";

/** The migration that made the tables of rules and of the service's endpoints. */
const MIGRATION = "%_rules_and_endpoints.sql";

/**
 * Runs a query on a table that a database lacks between a deploy and its migration, and then gives
 * no rows. That takes D1's word that the migration has not run: any other failure stays a failure.
 */
export async function noneIfUnmigrated<Row>(
  db: DrizzleD1Database,
  table: "rules" | "endpoints",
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
        (await finds(sql`select 1 from d1_migrations where name like ${MIGRATION}`)));
    if (migrated) throw error;
    return [];
  }
}
