import sqlite from "node-sqlite3-wasm";

/** SQLite in memory. Statements are kept, since preparing one costs more than running it. */
export function openDatabase() {
  const db = new sqlite.Database(":memory:");
  const statements = new Map();

  function prepare(text) {
    const statement = db.prepare(text);
    // The library would copy the column names out of wasm on every run.
    const names = statement._getColumnNames();
    if (!text.includes("*")) statement._getColumnNames = () => names;
    statements.set(text, statement);
    return statement;
  }

  function all(text, values = []) {
    const statement = statements.get(text) ?? prepare(text);
    try {
      return statement.all(values);
    } catch (error) {
      statements.delete(text);
      // It cannot be used again, and finalising it throws the same error.
      statement.finalize();
      throw error;
    }
  }

  return {
    all,
    transaction(work) {
      all("savepoint work");
      try {
        return work();
      } catch (error) {
        all("rollback to work");
        throw error;
      } finally {
        all("release work");
      }
    },
    close() {
      for (const statement of statements.values()) statement.finalize();
      db.close();
    },
  };
}

class Cursor {
  constructor(private readonly rows) {}
  [Symbol.iterator]() {
    return this.rows.values();
  }
  next() {
    return { done: this.rows.length === 0, value: this.rows.shift() };
  }
  toArray() {
    return this.rows;
  }
  one() {
    if (this.rows.length !== 1) throw new Error(`Expected one row, not ${this.rows.length}.`);
    return this.rows[0];
  }
  raw() {
    return new Cursor(this.rows.map(Object.values));
  }
}

/** A database as a Durable Object sees it. `admit` runs before each use, and may throw. */
export function durableStorage(database, admit = () => {}) {
  return {
    sql: {
      exec(text, ...values) {
        admit();
        return new Cursor(database.all(text, values));
      },
    },
    transactionSync: (work) =>
      database.transaction(() => {
        const result = work();
        admit();
        return result;
      }),
  };
}
