// Turns a statement about a store's tables into one that does the same in its small store. A table
// that is read becomes a `with` clause of its name, so the text of the query itself is left alone.

import { placesOf, SMALL_STORE, slotsOf, type TableLayout } from "./layout.ts";

export interface SmallStatement {
  text: string;
  inserts: boolean;
}

/** What `inserter` and `saver` compile. */
const INSERT = /^insert into (\w+) \(([\w",]+)\) values \([?,]+\) (on conflict do [^()']+)?$/;
const UPDATE =
  /^update\s+(\w+)(?:\s+as\s+(\w+))?\s+set\s(.+?)(\swhere\s.+?)?(?:\sreturning\s(\w+))?\s*$/ds;
const DELETE =
  /^delete\s+from\s+(\w+)(?:\s+as\s+(\w+))?()(\s+where\s.+?)?(?:\sreturning\s(\w+))?\s*$/ds;

/** @returns Undefined for a write of another form, which needs the real tables. */
export function smallStatement(tables: TableLayout[], given: string): SmallStatement | undefined {
  const text = given.replace(/\sindexed by \w+/g, "").trimStart();
  const named = tables.filter(({ name }) => mentions(text, name));
  if (named.length === 0) return { text, inserts: false };
  const tableNamed = (name?: string) => named.find((table) => table.name === name);

  const insert = INSERT.exec(text);
  if (insert) {
    const table = tableNamed(insert[1]);
    const columns = insert[2]?.replaceAll('"', "").split(",") ?? [];
    const rewritten = table && inserting(table, columns, insert[3]);
    return rewritten ? { text: rewritten, inserts: true } : undefined;
  }

  const outline = outlineOf(text);
  const start = outline.search(/\b(select|insert|replace|update|delete)\b/);
  if (start < 0) return undefined;
  const own = text.slice(0, start).replace(/^with\s+(recursive\s)?/, "");
  const clauses = named.map(
    (table) => `${table.name} as not materialized (${rowsOf(table, text)})`,
  );
  const prefix = `with recursive ${[...clauses, ...(own ? [own] : [])].join(", ")}`;
  const [body, bodyOutline] = [text.slice(start), outline.slice(start)];
  if (start > 0 && !text.startsWith("with")) return undefined;
  if (body.startsWith("select")) return { text: `${prefix} ${body}`, inserts: false };

  const parts = (UPDATE.exec(bodyOutline) ?? DELETE.exec(bodyOutline))?.indices ?? [];
  const [, name, alias, set, where = "", returned] = parts.map((at) => at && body.slice(...at));
  const table = tableNamed(name);
  if (!table) return undefined;
  const rows = `from (${rowsOf(table, text, "place,")}) as ${alias ?? name} ${where}`;
  const change = set
    ? updating(table, set, rows)
    : `delete from ${SMALL_STORE} where place in (select place ${rows})`;
  if (!change) return undefined;
  const slot = slotsOf(table.columns).get(returned ?? "") ?? returned;
  const returning = returned ? `returning ${slot} as "${returned}"` : "";
  return { text: `${prefix} ${change} ${returning}`, inserts: false };
}

/** The text with all that is in brackets or single quotes blanked out, and nothing moved. */
function outlineOf(text: string): string {
  let depth = 0;
  return text.replace(/'[^']*'|./gs, (piece) => {
    if (piece === "(") depth++;
    const shown = depth === 0 && !piece.startsWith("'");
    if (piece === ")") depth--;
    return shown ? piece : "#".repeat(piece.length);
  });
}

const mentions = (text: string, name: string) => new RegExp(`\\b${name}\\b`).test(text);

/**
 * A table's rows under their own column names, in the order in which the real table keeps them.
 * Columns that `text` cannot use are left out, since each object has to compile the result.
 */
function rowsOf({ name, columns, key }: TableLayout, text: string, more = ""): string {
  const slots = slotsOf(columns);
  const named = [...slots]
    .filter(([column]) => key.includes(column) || mentions(text, column) || text.includes("*"))
    .map(([column, slot]) => `${slot} as "${column}"`);
  const order = key.map((column) => slots.get(column));
  return `select ${more} ${named.join()} from ${SMALL_STORE} where ${placesOf(name).filter} order by ${order.join()}`;
}

/** The new values are worked out from the rows as they were, as in any update. */
function updating(table: TableLayout, set: string, rows: string): string | undefined {
  const slots = slotsOf(table.columns);
  const unique = [...table.key, ...table.unique.flatMap(({ columns }) => columns)];
  const values: string[] = [];
  const targets: string[] = [];
  for (const { 0: item, index } of outlineOf(set).matchAll(/[^,]+/g)) {
    const [, column = "", value] =
      /^\s*(\w+)\s*=(.+)$/s.exec(set.slice(index, index + item.length)) ?? [];
    const slot = slots.get(column);
    if (!slot || unique.includes(column)) return undefined;
    values.push(`${value} as new_${slot}`);
    targets.push(`${slot} = new_${slot}`);
  }
  return `update ${SMALL_STORE} set ${targets.join()}
    from (select place as changed_place, ${values.join()} ${rows}) where place = changed_place`;
}

/**
 * A row that would break the table's key or one of its unique indexes is given the place of the row
 * that it clashes with. SQLite then refuses it, or follows the conflict clause, as in the real table.
 */
function inserting(table: TableLayout, columns: string[], conflict = ""): string | undefined {
  const { name, key, unique, notNull } = table;
  const slots = slotsOf(table.columns);
  const needed = [...key, ...notNull, ...unique.flatMap((index) => index.columns)];
  if (!needed.every((column) => columns.includes(column))) return undefined;
  const given = (column: string) => `?${columns.indexOf(column) + 1}`;
  const { first, filter } = placesOf(name);
  const last = (slot?: string) => `(select max(${slot}) from ${SMALL_STORE} where ${filter})`;

  const clashes = [{ columns: key, where: "true" }, ...unique].map(({ columns: keyed, where }) => {
    const same = keyed.map((column) => `"${column}" = ${given(column)}`).join(" and ");
    const tested = columns.filter((column) => mentions(where, column));
    // A partial index holds the new row only if that meets its condition too.
    const row = ["1", ...tested.map((column) => `${given(column)} as "${column}"`)];
    return `(select place from (${rowsOf(table, `${same} ${where}`, "place,")}) as ${name}
      where ${same} and ${where} and (select ${where} from (select ${row.join()}) as ${name}))`;
  });
  const place = `coalesce(${clashes.join()}, ${last("place")} + 1, ${first})`;

  // SQLite numbers a row itself if its key is one integer that is left out.
  const [numbered] =
    key.length === 1 ? key.filter((id) => slots.get(id)?.startsWith("integer")) : [];
  const values = columns.map((column) =>
    column === numbered
      ? `coalesce(${given(column)}, ${last(slots.get(column))} + 1, 1)`
      : given(column),
  );
  // `of_table` may not be null, which passes the table's own such rules on.
  const lacking = notNull
    .filter((column) => column !== numbered)
    .map((column) => `${given(column)} is null`);
  const ofTable = `iif(${["false", ...lacking].join(" or ")}, null, '${name}')`;
  const onConflict = conflict.replace(/"?(\w+)"?/g, (word, column) => slots.get(column) ?? word);
  return `insert into ${SMALL_STORE} (place, of_table, ${columns.map((column) => slots.get(column)).join()})
    values (${place}, ${ofTable}, ${values.join()}) ${onConflict}`;
}
