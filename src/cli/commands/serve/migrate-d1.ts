import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MiniflareOptions } from "miniflare";
import { UsageError } from "../../io/errors.ts";
import type { Config } from "./config.ts";
import { noteDatabases, notedDatabases } from "./history-databases.ts";
import { startRuntime } from "./runtime.ts";
import { d1Databases } from "./worker-options.ts";

/** The table that `wrangler d1 migrations apply` keeps, so that both agree on what is applied. */
const LEDGER = `create table if not exists d1_migrations (
  id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`;

/** Runs posted statements as one transaction. It starts far sooner than Miniflare's proxy for D1. */
const RUNNER = `export default { async fetch(request, env) {
  const { binding, statements } = await request.json();
  const db = env[binding];
  const results = await db.batch(statements.map(([text, ...values]) => db.prepare(text).bind(...values)));
  return Response.json(results.at(-1).results.map((row) => row.name));
} }`;

/** Brings each database up to date before the service's port opens, and refuses one that a newer version wrote. */
export async function migrateD1(
  config: Config,
  data: string,
  shared: Partial<MiniflareOptions>,
): Promise<void> {
  const folder = join(config.root, config.d1_databases[0].migrations_dir);
  const names = readdirSync(folder)
    .filter((name) => name.endsWith(".sql"))
    .sort();
  // Saves starting workerd twice. It lies beside the database, so that the two are copied and removed together.
  const note = join(data, "d1", "applied-migrations");
  const noted = existsSync(note) ? readFileSync(note, "utf8").split(/\s+/).filter(Boolean) : [];
  refuseNewer(noted, names, data);
  const count = config.d1_databases.length;
  if (noted.length === names.length && notedDatabases(data) === count) return;

  const runtime = await startRuntime({
    ...shared,
    workers: [
      {
        modules: true,
        script: RUNNER,
        compatibilityDate: config.compatibility_date,
        d1Databases: d1Databases(config),
      },
    ],
  });
  const run = async (binding: string, statements: string[][]): Promise<string[]> => {
    const response = await runtime.miniflare.dispatchFetch("http://localhost/", {
      method: "POST",
      body: JSON.stringify({ binding, statements }),
    });
    const text = await response.text();
    if (!response.ok)
      throw new Error(`Could not migrate the database in ${data}: ${text.split("\n")[0]}`);
    return JSON.parse(text);
  };
  try {
    for (const { binding } of config.d1_databases) {
      const applied = await run(binding, [[LEDGER], ["select name from d1_migrations"]]);
      refuseNewer(applied, names, data);
      for (const name of names.filter((name) => !applied.includes(name))) {
        const statements = readFileSync(join(folder, name), "utf8").split(
          "--> statement-breakpoint",
        );
        await run(binding, [
          ...statements.map((text) => [text.trim()]),
          ["insert into d1_migrations (name) values (?)", name],
        ]);
      }
    }
  } finally {
    await runtime.stop();
  }
  mkdirSync(join(data, "d1"), { recursive: true });
  noteDatabases(data, count);
  writeFileSync(note, `${names.join("\n")}\n`);
}

function refuseNewer(applied: string[], known: string[], data: string): void {
  const newer = applied.find((name) => !known.includes(name));
  if (newer === undefined) return;
  throw new UsageError(
    `${data} was written by a newer version (it has had ${newer}), and was left untouched. Upgrade stillholds.`,
  );
}
