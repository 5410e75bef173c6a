// Each table and index costs an object a page of 4 KiB and up to two billed rows, however little it
// holds. So a store has one of two forms: small, with every row in one table, or grown, with all its
// real tables. The two never exist together. A statement for the wrong form therefore fails, and no
// table can seem empty because it is missing.

import { SMALL_STORE_LIMITS } from "#core/limits.ts";
import {
  type Column,
  SMALL_STORE,
  slotsOf,
  smallStoreDefinition,
  type TableLayout,
} from "./layout.ts";
import { type Migrations, noteVersion, storedVersion } from "./schema-version.ts";
import { type SmallStatement, smallStatement } from "./small-statements.ts";
import { type Sql, scalar } from "./statements.ts";

export interface Schema {
  migrations: Migrations;
  /** Parents before children. Without it a store has all its tables from the start. */
  layout?: TableLayout[];
}

const rewritten = new WeakMap<TableLayout[], Map<string, SmallStatement | undefined>>();

/** An object's SQLite. Statements name the real tables, whichever form the store has. */
export class Store implements Sql {
  readonly #sql: Sql;
  /** How many more rows a small store takes, at least. Undefined until it is looked up. */
  #room: number | "grown" | undefined;

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly schema: Schema,
  ) {
    this.#sql = storage.sql;
  }

  get isSmall(): boolean {
    this.#room ??= this.#has(SMALL_STORE) ? 0 : "grown";
    return this.#room !== "grown";
  }

  exec<Row extends Record<string, SqlStorageValue>>(text: string, ...values: unknown[]) {
    if (this.isSmall) {
      const small = this.#rewrite(text);
      if (small && (!small.inserts || this.#takes(values)))
        return this.#sql.exec<Row>(small.text, ...values);
      this.transaction(() => this.#grow(this.schema.migrations.length));
    }
    return this.#sql.exec<Row>(text, ...values);
  }

  /** A rollback may undo a change of form. */
  transaction<T>(work: () => T): T {
    try {
      return this.storage.transactionSync(work);
    } catch (error) {
      this.#room = undefined;
      throw error;
    }
  }

  /** Migrates an older store and refuses a newer one. @returns False if nothing was ever stored. */
  open(): boolean {
    const { migrations } = this.schema;
    const version = storedVersion(this.#sql, migrations);
    if (version === 0 || version === migrations.length) return version > 0;
    this.transaction(() => {
      // Migrations are written for the real tables.
      const wasSmall = this.isSmall;
      if (wasSmall) this.#grow(version);
      this.#run(migrations.slice(version));
      noteVersion(this.#sql, migrations);
      if (wasSmall) this.keepOnly(this.#tables());
    });
    return true;
  }

  /** Call inside a transaction. */
  create(): void {
    const { migrations, layout } = this.schema;
    noteVersion(this.#sql, migrations);
    if (layout) this.#makeSmall(layout);
    else this.#run(migrations);
  }

  /**
   * Empties every table but these, and makes the store small if what is left fits. Dropping a table
   * frees its pages, and is not billed by the row. Call inside a transaction.
   */
  keepOnly(names: string[]): void {
    const { layout = [] } = this.schema;
    const kept = layout.filter(({ name }) => names.includes(name));
    const { rows: most } = SMALL_STORE_LIMITS;
    const count = ({ name }: TableLayout) =>
      scalar({ sql: this }, `select count(*) from (select 1 from ${name} limit ${most + 1})`) ?? 0;
    if (kept.reduce((sum, table) => sum + count(table), 0) > most) {
      this.#remake(this.#tables().filter((name) => !names.includes(name)));
      return;
    }
    const saved = kept.map(({ name, columns }) => {
      const list = columns.map((column) => `"${column.name}"`).join();
      return {
        insert: `insert into ${name} (${list}) values (${columns.map(() => "?").join()}) `,
        rows: Array.from(this.exec(`select ${list} from ${name}`).raw()),
      };
    });
    this.#drop(this.#tables());
    this.#makeSmall(layout);
    for (const { insert, rows } of saved) for (const row of rows) this.exec(insert, ...row);
  }

  #rewrite(text: string): SmallStatement | undefined {
    const { layout = [] } = this.schema;
    const known = rewritten.get(layout) ?? new Map<string, SmallStatement | undefined>();
    rewritten.set(layout, known);
    if (!known.has(text)) known.set(text, smallStatement(layout, text));
    return known.get(text);
  }

  /** Whether the small store has room for a row of these values. It counts only when it may be full. */
  #takes(values: unknown[]): boolean {
    const { rows, textChars } = SMALL_STORE_LIMITS;
    if (values.some((value) => typeof value === "string" && value.length > textChars)) return false;
    const room =
      Number(this.#room) ||
      rows - (scalar({ sql: this.#sql }, `select count(*) from ${SMALL_STORE}`) ?? 0);
    this.#room = Math.max(0, room - 1);
    return room > 0;
  }

  /** Empties real tables by dropping them and making them again, with their indexes. */
  #remake(names: string[]): void {
    const text =
      "select sql from sqlite_master where tbl_name = ? and sql is not null order by type desc";
    const definitions = names.flatMap((name) =>
      this.#sql.exec<{ sql: string }>(text, name).toArray(),
    );
    this.#drop(names);
    for (const { sql } of definitions) this.#sql.exec(sql);
  }

  #drop(parentsFirst: string[]): void {
    for (const name of [...parentsFirst].reverse()) this.#sql.exec(`drop table "${name}"`);
  }

  #makeSmall(layout: TableLayout[]): void {
    this.#sql.exec(smallStoreDefinition(layout));
    this.#room = SMALL_STORE_LIMITS.rows;
  }

  /** Makes the real tables as they are at `version`, and moves the rows into them. */
  #grow(version: number): void {
    this.#run(this.schema.migrations.slice(0, version));
    const rows = this.#sql.exec<{ name: string }>(
      `select distinct of_table as name from ${SMALL_STORE}`,
    );
    const filled = Array.from(rows, ({ name }) => name);
    for (const name of this.#tables().filter((name) => filled.includes(name))) {
      const columns = this.#sql.exec<Pick<Column, keyof Column>>(`pragma table_info("${name}")`);
      const slots = slotsOf(columns.toArray());
      this.#sql.exec(
        `insert into "${name}" select ${[...slots.values()].join()} from ${SMALL_STORE} where of_table = ?`,
        name,
      );
    }
    this.#sql.exec(`drop table ${SMALL_STORE}`);
    this.#room = "grown";
  }

  /** drizzle's own migrator is asynchronous, so it could not be part of a transaction. */
  #run(migrations: Migrations): void {
    for (const statement of migrations.flat()) this.#sql.exec(statement);
  }

  #has(table: string): boolean {
    return this.#sql.exec("select 1 from sqlite_master where name = ?", table).toArray().length > 0;
  }

  /** The tables that SQLite has, parents first, but for the platform's own and the version. */
  #tables(): string[] {
    const rows = this.#sql.exec<{ name: string }>(
      `select name from sqlite_master where type = 'table' and name != 'schema_version'
       and name not glob '_*' and name not glob 'sqlite_*' order by sql like '%references%', name`,
    );
    return Array.from(rows, ({ name }) => name);
  }
}
