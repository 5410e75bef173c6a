import { layout, migrations } from "#migrations/lineage/index.ts";
import { Store } from "#platform/object/store.ts";

/** Reads and changes a lineage's rows by the names of their tables, whichever form its store has. */
export const lineageStore = (storage) => new Store(storage, { migrations, layout });

/** What puts a store back as it is now, in its present form. `exec` runs a statement and gives its rows. */
export function snapshotOf(exec) {
  const all =
    "select name, type, sql from sqlite_master where sql is not null and name not glob '_*'";
  const listed = () => exec(`${all} order by type desc, sql like '%references%'`);
  const saved = listed().map((one) => ({
    ...one,
    rows: one.type === "table" ? exec(`select * from ${one.name}`).map(Object.values) : [],
  }));
  return (run = exec) => {
    const tables = run(`${all} and type = 'table' order by sql like '%references%' desc`);
    for (const { name } of tables) run(`drop table ${name}`);
    for (const { name, sql, rows } of saved) {
      run(sql);
      for (const row of rows) run(`insert into ${name} values (${row.map(() => "?")})`, row);
    }
  };
}
