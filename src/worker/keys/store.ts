import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { keys } from "./tables.ts";

// A deploy can come before its migration, and keys must work in between. drizzle would name every
// column of the table, so these statements are written out, and name only the columns that they need.

export type KeyRow = typeof keys.$inferSelect;

const COLUMNS = Object.entries(getTableColumns(keys));

async function rowsOf(env: Databases, statement: SQL, timeoutMs?: number): Promise<KeyRow[]> {
  const rows = await withFirstDatabase(
    env,
    (db) => db.all<KeyRow & Record<string, unknown>>(statement),
    timeoutMs,
  );
  for (const row of rows) {
    for (const [field, column] of COLUMNS) {
      const stored = row[column.name] ?? null;
      row[field] = stored === null ? null : column.mapFromDriverValue(stored);
    }
  }
  return rows;
}

export async function findKey(
  env: Databases,
  id: string,
  timeoutMs: number,
): Promise<KeyRow | undefined> {
  return (await rowsOf(env, sql`select * from keys where id = ${id}`, timeoutMs))[0];
}

export function keysAfter(env: Databases, id: string, limit: number): Promise<KeyRow[]> {
  return rowsOf(env, sql`select * from keys where id > ${id} order by id limit ${limit}`);
}

/** Gives the row as it is stored. One that has this id already stays as it was. */
export async function insertKey(env: Databases, row: KeyRow): Promise<KeyRow | undefined> {
  const fields: Record<string, unknown> = row;
  const given = COLUMNS.filter(([field]) => fields[field] !== null);
  const names = given.map(([, column]) => sql.identifier(column.name));
  const values = given.map(([field, column]) => sql.param(fields[field], column));
  const statement = sql`insert into keys ${names} values ${values} on conflict (id) do update set id = id returning *`;
  return (await rowsOf(env, statement))[0];
}

/** A key that is revoked twice keeps the first time. */
export async function markRevoked(env: Databases, id: string): Promise<KeyRow | undefined> {
  const statement = sql`update keys set revoked_at = coalesce(revoked_at, ${Date.now()}) where id = ${id} returning *`;
  return (await rowsOf(env, statement))[0];
}
