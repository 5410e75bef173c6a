import { applyD1Migrations } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { onTestFinished } from "vitest";

const SPARES = [env.SPARE_2, env.SPARE_3];

/** Binds this many databases, for the Worker and for every object, until the test ends. */
export async function bindDatabases(count) {
  for (const spare of SPARES) await applyD1Migrations(spare, env.TEST_MIGRATIONS);
  const bind = (count) => {
    for (const [index, spare] of SPARES.entries())
      env[`DB_${index + 2}`] = index + 2 <= count ? spare : undefined;
  };
  bind(count);
  onTestFinished(() => bind(1));
}

export const databaseAt = (number) => [env.DB, ...SPARES][number - 1];

/** The numbers of the databases that have events of a lineage. */
export async function holdersOf({ name }) {
  const holders = [];
  for (const number of [1, 2, 3]) {
    const query = databaseAt(number).prepare("select 1 from events where stream = ?");
    if (await query.bind(`lineage/${name}`).first()) holders.push(number);
  }
  return holders;
}

/** A database that adds up the rows that D1 reports, in `count.read` and `count.written`. */
export function countingD1(database, count) {
  const note = (result) => {
    count.read += result.meta.rows_read;
    count.written += result.meta.rows_written;
    return result;
  };
  const wrap = (statement) => ({
    statement,
    bind: (...values) => wrap(statement.bind(...values)),
    run: () => statement.run().then(note),
    all: () => statement.all().then(note),
    // These two report no counts.
    raw: async () => note(await statement.all()).results.map(Object.values),
    first: async () => note(await statement.all()).results[0] ?? null,
  });
  return {
    prepare: (text) => wrap(database.prepare(text)),
    batch: async (all) => (await database.batch(all.map((one) => one.statement))).map(note),
  };
}

/** A database on which every query fails with this message. */
export const failingD1 = (message) => ({
  prepare() {
    throw new Error(`D1_ERROR: ${message}`, { cause: new Error(message) });
  },
});
