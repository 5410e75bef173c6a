import { openDatabase } from "#test/support/storage.ts";

/** The databases that earlier seeds have finished with, by their schema. */
const spare = new Map();

/**
 * An empty database that has its tables already, so the statements of `schema` do nothing in it.
 * It serves seed after seed, since making tables and preparing statements is a sixth of a run.
 */
export function borrowDatabase(schema) {
  if (!spare.has(schema)) spare.set(schema, []);
  return spare.get(schema).pop() ?? build(schema);
}

function build(schema) {
  const database = openDatabase();
  const statements = new Set(schema);
  for (const statement of schema) database.all(statement);
  const borrowed = {
    transaction: database.transaction,
    all: (text, values) => (statements.has(text) ? [] : database.all(text, values)),
    empty() {
      database.transaction(() => {
        database.all("pragma defer_foreign_keys = on");
        const tables = database.all("select name from sqlite_master where type = 'table'");
        for (const { name } of tables) database.all(`delete from "${name}"`);
      });
    },
    close() {
      borrowed.empty();
      spare.get(schema).push(borrowed);
    },
  };
  return borrowed;
}

/** The statements, each with its values, that in one transaction make a copy of a database as it is now. */
export function dump(database) {
  const parts = database.all(
    "select type, name, sql from sqlite_master where name not like 'sqlite%' order by type != 'table'",
  );
  const rowsOf = ({ name }) =>
    database
      .all(`select * from ${name}`)
      .map(Object.values)
      .map((row) => [`insert into ${name} values (${row.map(() => "?")})`, row]);
  return [
    ...parts.map(({ sql }) => [sql, []]),
    ["pragma defer_foreign_keys = on", []],
    ...parts.filter(({ type }) => type === "table").flatMap(rowsOf),
  ];
}
