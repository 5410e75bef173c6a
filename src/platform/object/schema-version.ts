import { Refusal } from "#core/problem.ts";

/** The statements of each migration, oldest first. */
export type Migrations = readonly (readonly string[])[];

/** How many migrations the store has had: 0 for an object that was only ever named. */
export function storedVersion(sql: SqlStorage, migrations: Migrations): number {
  if (sql.exec("select 1 from sqlite_master where name = 'schema_version'").toArray().length === 0)
    return 0;
  const { version } = sql
    .exec<{ version: number }>("select max(version) as version from schema_version")
    .one();
  if (version <= migrations.length) return version;
  throw new Refusal(
    "store_too_new",
    `The store has format ${version} and this version reads up to ${migrations.length}. ` +
      "It was left untouched: deploy the newer version again.",
  );
}

/** Run inside a transaction. drizzle's own migrator is asynchronous, so it could not be part of one. */
export function migrate(sql: SqlStorage, migrations: Migrations, from: number): void {
  sql.exec("create table if not exists schema_version (version integer primary key)");
  for (const statement of migrations.slice(from).flat()) sql.exec(statement);
  sql.exec("insert into schema_version values (?)", migrations.length);
}
