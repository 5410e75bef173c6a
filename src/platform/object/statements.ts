import { getTableColumns, getTableName } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";

export type Sql = Pick<SqlStorage, "exec">;

interface HasSql {
  sql: Sql;
}

// drizzle's builder costs more than SQLite does on the gate's path. These compile a statement from a
// drizzle table once, and keep the table's row types.

const columnsOf = (table: SQLiteTable) => Object.entries(getTableColumns(table));

/**
 * @param conflict An upsert clause, if any.
 * @example const insertLease = inserter(leases); insertLease(context, row);
 */
export function inserter<Table extends SQLiteTable>(table: Table, conflict = "") {
  const columns = columnsOf(table);
  const names = columns.map(([, column]) => `"${column.name}"`).join();
  const text = `insert into ${getTableName(table)} (${names}) values (${columns.map(() => "?").join()}) ${conflict}`;
  return (store: HasSql, row: Table["$inferInsert"] & Record<string, unknown>): void => {
    const values = columns.map(([field, column]) => {
      const value = row[field] ?? null;
      return value === null ? null : column.mapToDriverValue(value);
    });
    store.sql.exec(text, ...values);
  };
}

/** As {@link inserter}, but a row with the same primary key is overwritten. */
export function saver<Table extends SQLiteTable>(table: Table) {
  const set = columnsOf(table)
    .filter(([, column]) => !column.primary)
    .map(([, { name }]) => `"${name}" = excluded."${name}"`);
  return inserter(table, `on conflict do update set ${set.join()}`);
}

/** @example const findFacts = selecter(facts, "where key = ?"); const [fact] = findFacts(context, key); */
export function selecter<Table extends SQLiteTable>(table: Table, clauses: string) {
  const name = getTableName(table);
  const columns = columnsOf(table);
  const text = `select ${columns.map(([field, column]) => `${name}."${column.name}" as "${field}"`).join()} from ${name} ${clauses}`;
  const encoded = columns.filter(([, column]) => !["string", "number"].includes(column.dataType));
  return (store: HasSql, ...values: SqlStorageValue[]): Table["$inferSelect"][] => {
    const rows: Record<string, unknown>[] = store.sql.exec(text, ...values).toArray();
    for (const row of rows) {
      for (const [field, column] of encoded) {
        if (row[field] !== null) row[field] = column.mapFromDriverValue(row[field]);
      }
    }
    return rows;
  };
}

/** The first column of a query's first row, as a number. Null if there is none. */
export function scalar(store: HasSql, text: string, ...values: SqlStorageValue[]): number | null {
  const [value] = Object.values(store.sql.exec(text, ...values).toArray()[0] ?? {});
  return typeof value === "number" ? value : null;
}

/** The first column of every row, as numbers. */
export function numbers(store: HasSql, text: string, ...values: SqlStorageValue[]): number[] {
  return Array.from(store.sql.exec(text, ...values).raw(), ([value]) => Number(value));
}

/** The id that the next row of a table with an integer key `id` should take. */
export function nextId(store: HasSql, table: SQLiteTable): number {
  return (scalar(store, `select max(id) from ${getTableName(table)}`) ?? 0) + 1;
}
