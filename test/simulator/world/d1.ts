import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { migrationNames } from "#migrations/d1/index.ts";
import { unpacked } from "#platform/history/packing.ts";
import { trimHistory } from "#worker/cron/retention.ts";

const SCHEMA = migrationNames.flatMap((name) =>
  readFileSync(join(workerData.root, "migrations/d1", name), "utf8").split(
    "--> statement-breakpoint",
  ),
);

const COLUMNS = "id, stream, seq, type, at, subject, reference, hash, body";

/** The sizes that a database claims: with room for new streams, and without. */
const SIZES = [0, 0, 9e9];

/** D1's bindings over SQLite, at the far end of the network. */
export function createD1(world) {
  const count = world.features.has("databases") ? 3 : 1;
  const databases = Array.from({ length: count }, () => world.openDatabase(SCHEMA));
  /** While there are faults, this many are bound. */
  let bound = count;

  async function serve(database, statements) {
    if (world.strikes("d1Failure", "d1Failure before commit")) throw new Error("D1 is busy.");
    // Sizes change, so the same stream would be given another database another time.
    const meta = { size_after: count > 1 ? world.random.pick(SIZES) : 0 };
    const results = database.transaction(() =>
      statements.map(({ text, values }) => ({ results: database.all(text, values), meta })),
    );
    if (world.strikes("d1Failure", "d1Failure after commit")) throw new Error("D1 was reset.");
    return results;
  }

  function bindingTo(database, id, admit, admitThere) {
    async function batch(statements) {
      admit();
      return world.network.send(`${id}>d1`, async () => {
        admitThere();
        return serve(database, statements);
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
  }

  /** Rows are copied here before any is removed. */
  const archive = new Map();
  const keep = () => {
    for (const [index, database] of databases.entries()) {
      for (const row of database.all(`select ${COLUMNS} from events`))
        if (!archive.has(row.hash))
          archive.set(row.hash, { ...unpacked(row), database: index + 1 });
    }
  };

  return {
    /** `admit` runs as a query leaves, and `admitThere` as it arrives. Either may throw. */
    bindingsFor(id, admit = () => {}, admitThere = () => {}) {
      const [DB, ...further] = databases.map((one) => bindingTo(one, id, admit, admitThere));
      const env = { DB };
      for (const [index, binding] of further.entries()) {
        const get = () => (world.faults && index + 2 > bound ? undefined : binding);
        Object.defineProperty(env, `DB_${index + 2}`, { get });
      }
      return env;
    },

    /** Raises or lowers the number of databases, as a deploy can. */
    rebind() {
      bound = world.random.pick([1, 2, count, count]);
      if (bound < count) world.count("fault: database not bound");
    },

    /** Runs retention, as Cron does. */
    async trim(before) {
      keep();
      world.did("history trimmed");
      for (let number = 1; number <= count; number++)
        await trimHistory(world.d1.bindingsFor("cron"), before, number);
    },

    /** Leaves a stream as it would be in another deployment. */
    forget(stream) {
      keep();
      for (const database of databases) {
        for (const table of ["events", "checkpoints", "placements"])
          database.all(`delete from ${table} where stream = ?`, [stream]);
      }
    },

    has: (stream, hash) =>
      archive.has(hash) ||
      databases.some(
        (one) =>
          one.all("select 1 from events where stream = ? and hash = ?", [stream, hash]).length > 0,
      ),

    /** Every event that D1 has ever had, with the number of its database. */
    events() {
      keep();
      return [...archive.values()];
    },
  };
}
