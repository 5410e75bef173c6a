import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { migrationNames } from "#migrations/d1/index.ts";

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

  return {
    bindingFor(id, admit) {
      async function batch(statements) {
        admit();
        return world.network.send(`${id}>d1`, () => serve(statements));
      }
      const prepare = (text, values = []) => {
        const all = async () => (await batch([{ text, values }]))[0];
        const raw = async () => (await all()).results.map(Object.values);
        return { text, values, bind: (...bound) => prepare(text, bound), all, run: all, raw };
      };
      return { prepare, batch };
    },
    events: () => database.all("select stream, seq, type, at, hash, body from events order by id"),
  };
}
