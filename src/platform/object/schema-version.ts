import { Refusal } from "#core/problem.ts";
import type { Sql } from "./statements.ts";

/** The statements of each migration, oldest first. */
export type Migrations = readonly (readonly string[])[];

/** How many migrations the store has had: 0 for an object that was only ever named. */
export function storedVersion(sql: Sql, migrations: Migrations): number {
  if (sql.exec("select 1 from sqlite_master where name = 'schema_version'").toArray().length === 0)
    return 0;
  const { version } = sql
    .exec<{ version: number }>("select coalesce(max(version), 0) as version from schema_version")
    .one();
  if (version <= migrations.length) return version;
  throw new Refusal(
    "store_too_new",
    `The store has format ${version} and this version reads up to ${migrations.length}. ` +
      "It was left untouched: deploy the newer version again.",
  );
}

/** Says that the store has had all these migrations. Call it in the transaction that ran them. */
export function noteVersion(sql: Sql, migrations: Migrations): void {
  sql.exec("create table if not exists schema_version (version integer primary key)");
  sql.exec("insert into schema_version values (?)", migrations.length);
}
