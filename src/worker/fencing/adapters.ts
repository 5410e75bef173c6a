import { eq, gt } from "drizzle-orm";
import type { AdapterSettings, Registration } from "#core/fencing/registration.ts";
import { cutPage } from "#core/paging.ts";
import { Refusal } from "#core/problem.ts";
import { timestamp } from "#core/time.ts";
import { withD1 } from "#platform/databases.ts";
import { adapters } from "#platform/tables/fencing.ts";

const FORMAT = 1;
/** How long an adapter that this isolate has read goes on working while D1 is down. */
const GRACE_MS = 600_000;
const REMEMBERED_ADAPTERS = 32;
const D1_TIMEOUT_MS = 2000;
/** A registration can be as large as a request body. */
export const ADAPTERS_PER_PAGE = 20;

const lastSeen = new Map<string, { adapter: Registration; at: number }>();

function describe(row: typeof adapters.$inferSelect): Registration {
  const { name, format, settings, updatedAt, updatedBy } = row;
  if (format <= FORMAT) return { name, ...settings, updatedAt: timestamp(updatedAt), updatedBy };
  throw new Refusal(
    "store_too_new",
    `A newer version wrote the adapter ${name}. Upgrade the service.`,
  );
}

/** Reads D1 each time, so that a change by an admin holds at once. */
export async function findAdapter(d1: D1Database, name: string): Promise<Registration | undefined> {
  const rows = await withD1(
    d1,
    (db) => db.select().from(adapters).where(eq(adapters.name, name)),
    D1_TIMEOUT_MS,
  ).catch((error) => {
    const seen = lastSeen.get(name);
    if (seen && Date.now() - seen.at < GRACE_MS) return seen.adapter;
    throw error;
  });
  if (!Array.isArray(rows)) return rows;
  lastSeen.delete(name);
  const adapter = rows[0] && describe(rows[0]);
  if (adapter) lastSeen.set(name, { adapter, at: Date.now() });
  const [oldest] = lastSeen.keys();
  if (oldest && lastSeen.size > REMEMBERED_ADAPTERS) lastSeen.delete(oldest);
  return adapter;
}

export async function saveAdapter(
  d1: D1Database,
  name: string,
  settings: AdapterSettings,
  updatedBy: string,
): Promise<Registration> {
  await findAdapter(d1, name);
  const row = { name, format: FORMAT, settings, updatedAt: Date.now(), updatedBy };
  lastSeen.delete(name);
  await withD1(d1, (db) =>
    db.insert(adapters).values(row).onConflictDoUpdate({ target: adapters.name, set: row }),
  );
  return describe(row);
}

export async function removeAdapter(d1: D1Database, name: string): Promise<boolean> {
  lastSeen.delete(name);
  const rows = await withD1(d1, (db) =>
    db.delete(adapters).where(eq(adapters.name, name)).returning({ name: adapters.name }),
  );
  return rows.length > 0;
}

export async function listAdapters(d1: D1Database, after = "") {
  const loaded = await withD1(d1, (db) =>
    db
      .select()
      .from(adapters)
      .where(gt(adapters.name, after))
      .orderBy(adapters.name)
      .limit(ADAPTERS_PER_PAGE + 1),
  );
  const { rows, next } = cutPage(loaded, ADAPTERS_PER_PAGE, ({ name }) => name);
  return { adapters: rows.map(describe), next };
}
