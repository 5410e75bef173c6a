import type { DatabaseStatus, ServiceStatus } from "#core/schemas/service.ts";
import { VERSION } from "#core/version.ts";
import { migrationNames } from "#migrations/d1/index.ts";
import { databaseLimitBytes, FIRST_DATABASE } from "#platform/databases.ts";
import type { Env } from "#platform/env.ts";
import { withEachHistory } from "#platform/history/placement.ts";
import { hasRoom } from "#platform/history/room.ts";
import { historyDays } from "../cron/retention.ts";

const HAS_LEDGER = "select 1 from sqlite_master where name = 'd1_migrations'";
const LEDGER =
  "select name, strftime('%Y-%m-%dT%H:%M:%SZ', applied_at) as at from d1_migrations order by id";

/** Each database's size and migrations. It fails if the first cannot be asked. */
export async function statusOfService(env: Env): Promise<ServiceStatus> {
  const { found, unasked, failure } = await withEachHistory(
    env,
    async ({ $client: d1 }, number): Promise<DatabaseStatus> => {
      const { results, meta } = await d1.prepare(HAS_LEDGER).all();
      const applied =
        results.length > 0
          ? (await d1.prepare(LEDGER).all<{ name: string; at: string }>()).results
          : [];
      return {
        number,
        sizeBytes: meta.size_after,
        limitBytes: databaseLimitBytes(env),
        hasRoom: hasRoom(env, number, meta.size_after),
        pendingMigrations: migrationNames.filter(
          (name) => !applied.some((row) => row.name === name),
        ),
        createdAt: applied[0]?.at,
      };
    },
  );
  const [first] = found;
  if (first?.number !== FIRST_DATABASE) throw failure;
  const { number: _, hasRoom: __, ...database } = first;
  return {
    version: VERSION,
    runsIn: env.reach ? "serve" : "cloudflare",
    historyDays: historyDays(env),
    database,
    databases: found,
    unaskedDatabases: unasked.map(({ number, refusal }) => ({ number, detail: refusal.message })),
  };
}
