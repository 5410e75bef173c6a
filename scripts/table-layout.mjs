import sqlite from "node-sqlite3-wasm";

/** The tables that these statements leave, as SQLite sees them. See src/platform/object/layout.ts. */
export function layoutAfter(statements) {
  const db = new sqlite.Database(":memory:");
  for (const statement of statements) db.exec(statement);
  const names = (rows) => rows.map(({ name }) => name);
  const tables = db.all(
    "select name from sqlite_master where type = 'table' order by sql like '%references%', name",
  );
  const layout = names(tables).map((name) => {
    const columns = db.all("select * from pragma_table_info(?)", name);
    const unique = db.all(
      `select i.name, m.sql from pragma_index_list(?) i join sqlite_master m on m.name = i.name
       where i."unique" and i.origin != 'pk'`,
      name,
    );
    return {
      name,
      columns: columns.map(({ name, type }) => ({ name, type })),
      notNull: names(columns.filter(({ notnull }) => notnull)),
      key: names(columns.filter(({ pk }) => pk).sort((one, other) => one.pk - other.pk)),
      unique: unique.map((index) => ({
        columns: names(db.all("select name from pragma_index_info(?)", index.name)),
        where: `(${index.sql.split(" WHERE ")[1] ?? "true"})`,
      })),
      references: db.all(
        `select "from" as "column", "table" from pragma_foreign_key_list(?)`,
        name,
      ),
    };
  });
  db.close();
  return layout;
}
