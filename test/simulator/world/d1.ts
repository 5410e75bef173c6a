import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { migrationNames } from "#migrations/d1/index.ts";
import { trimHistory } from "#worker/cron/retention.ts";

const SCHEMA = migrationNames.flatMap((name) =>
  readFileSync(join(workerData.root, "migrations/d1", name), "utf8").split(
    "--> statement-breakpoint",
  ),
);

/** D1's binding over SQLite, at the far end of the network. */
export function createD1(world) {
  const database = world.openDatabase(SCHEMA);

  async function serve(statements) {
    if (world.strikes("d1Failure", "d1Failure before commit")) throw new Error("D1 is busy.");
    const results = database.transaction(() =>
      statements.map(({ text, values }) => ({ results: database.all(text, values) })),
    );
    if (world.strikes("d1Failure", "d1Failure after commit")) throw new Error("D1 was reset.");
    return results;
  }

  const select = (clause = "", values = []) =>
    database.all(`select id, stream, seq, type, at, hash, body from events ${clause}`, values);
  /** Rows are copied here before any is removed. */
  const archive = new Map();
  const keep = () => {
    for (const row of select()) archive.set(row.hash, row);
  };

  return {
    /** `admit` runs as a query leaves, and `admitThere` as it arrives. Either may throw. */
    bindingFor(id, admit = () => {}, admitThere = () => {}) {
      async function batch(statements) {
        admit();
        return world.network.send(`${id}>d1`, async () => {
          admitThere();
          return serve(statements);
        });
      }
      const prepare = (text, values = []) => {
        const all = async () => (await batch([{ text, values }]))[0];
        const raw = async () => (await all()).results.map(Object.values);
        const first = async () => (await all()).results[0] ?? null;
        const bind = (...bound) => prepare(text, bound);
        return { text, values, bind, all, run: all, raw, first };
      };
      return { prepare, batch };
    },

    /** Runs retention, as Cron does. */
    async trim(before) {
      keep();
      await trimHistory({ DB: world.d1.bindingFor("cron") }, before);
    },

    /** Leaves a stream as it would be in another deployment. */
    forget(stream) {
      keep();
      for (const table of ["events", "checkpoints"])
        database.all(`delete from ${table} where stream = ?`, [stream]);
    },

    has: (stream, hash) =>
      archive.has(hash) || select("where stream = ? and hash = ?", [stream, hash]).length > 0,

    /** Every event that D1 has ever had. */
    events() {
      keep();
      return [...archive.values()];
    },
  };
}
