import { sha256Hex } from "#core/digest.ts";

export interface Column {
  name: string;
  type: string;
}

/** A table as its migrations leave it. `npm run migrations` writes these out. */
export interface TableLayout {
  name: string;
  /** In SQLite's order. */
  columns: Column[];
  notNull: string[];
  key: string[];
  unique: { columns: string[]; where: string }[];
  /** Each of these columns holds an `id` of its table. */
  references: { column: string; table: string }[];
}

/** The one table in which a small store keeps the rows of all its tables. */
export const SMALL_STORE = "small_store";

/** Each column's place in {@link SMALL_STORE}: the third of type `text` is kept in `text3`. */
export function slotsOf(columns: Column[]): Map<string, string> {
  const counts = new Map<string, number>();
  return new Map(
    columns.map(({ name, type }) => {
      const count = (counts.get(type) ?? 0) + 1;
      counts.set(type, count);
      return [name, `${type.toLowerCase()}${count}`];
    }),
  );
}

/** Numbers come first, so that SQLite reaches them without reading past a long text. */
export function smallStoreDefinition(tables: TableLayout[]): string {
  const slots = new Set(tables.flatMap(({ columns }) => [...slotsOf(columns).values()]));
  const columns = [...slots].sort().map((slot) => `${slot} ${slot.replace(/\d+$/, "")}`);
  return `create table ${SMALL_STORE} (place integer primary key, of_table text not null, ${columns.join(", ")})`;
}

const PLACES_PER_TABLE = 2 ** 32;

/** A table's rows lie side by side, so that reading them takes no index and passes over no others. */
export function placesOf(table: string): { first: number; filter: string } {
  const first = Number.parseInt(sha256Hex(table).slice(0, 5), 16) * PLACES_PER_TABLE;
  const last = first + PLACES_PER_TABLE - 1;
  return { first, filter: `place between ${first} and ${last} and of_table = '${table}'` };
}
