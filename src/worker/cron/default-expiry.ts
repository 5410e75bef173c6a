// An idle lineage has no alarm, so by itself it would never learn of a default expiry that came
// later. When the default is set or shortened, Cron goes through the list of lineages once.

import { and, eq, gt } from "drizzle-orm";
import { SERVICE } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { CRON_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { withFirstDatabase } from "#platform/databases.ts";
import { defaultExpiryMs, type Env } from "#platform/env.ts";
import { callsTo } from "#platform/rpc.ts";
import { directory } from "#platform/tables/history.ts";
import { inPool } from "#shared/pool.ts";
import { defaultExpiry } from "./tables.ts";

const NEVER_SET = { idleMs: null, after: null };

/** One run's share. If it fails, the next run tells the same lineages again. */
export async function spreadDefaultExpiry(env: Env): Promise<void> {
  const idleMs = defaultExpiryMs(env) ?? null;
  const [seen = NEVER_SET] = await withFirstDatabase(env, (db) => db.select().from(defaultExpiry));
  if (seen.idleMs === idleMs && seen.after === null) return;
  // A lineage that knows of a shorter default is woken by that, and then finds the longer one.
  const from = (idleMs ?? Infinity) < (seen.idleMs ?? Infinity) ? "" : seen.after;
  const after = idleMs === null || from === null ? null : await tellAfter(env, from, idleMs);
  const set = { idleMs, after };
  await withFirstDatabase(env, (db) =>
    db
      .insert(defaultExpiry)
      .values({ id: 1, ...set })
      .onConflictDoUpdate({ target: defaultExpiry.id, set }),
  );
}

/** @returns The last name that was told, or null at the end of the list. */
async function tellAfter(env: Env, after: string, idleMs: number): Promise<string | null> {
  const { lineagesPerRun, atOnce } = CRON_LIMITS;
  const listed = await withFirstDatabase(env, (db) =>
    db
      .select({ name: directory.name })
      .from(directory)
      .where(and(eq(directory.kind, "lineage"), gt(directory.name, after)))
      .orderBy(directory.name)
      .limit(lineagesPerRun),
  );
  await inPool(listed, atOnce, async ({ name }) => {
    try {
      await callsTo<LineageCalls>(env, "lineage", name, SERVICE)("takeDefaultExpiry", { idleMs });
    } catch (error) {
      // One that has gone, or is broken for good, must not hold up the rest.
      if (!(error instanceof Refusal) || error.problem.code === "unavailable") throw error;
    }
  });
  return listed[lineagesPerRun - 1]?.name ?? null;
}
