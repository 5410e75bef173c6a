import { eq, gt } from "drizzle-orm";
import {
  type AdapterSettings,
  isTemplated,
  type Registration,
} from "#core/fencing/registration.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { Refusal } from "#core/problem.ts";
import { timestamp } from "#core/time.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { adapters } from "./tables.ts";

/** Format 1 has only exact URLs of the wire profile, which is all that a reader of it knows. */
const FORMAT = 2;
const REMEMBERED_ADAPTERS = 32;
const D1_TIMEOUT_MS = 2000;

/** The adapters that this isolate read last, for use while D1 is down. */
const lastSeen = new Map<string, { adapter: Registration; at: number }>();

function describe(row: typeof adapters.$inferSelect): Registration {
  const { name, format, settings, updatedAt, updatedBy } = row;
  // A * that was stored as part of an exact URL must not come to match more.
  const targets = settings.targets.map((target) =>
    format === 1 && isTemplated(settings, target) ? { ...target, exact: true } : target,
  );
  if (format <= FORMAT)
    return { name, ...settings, targets, updatedAt: timestamp(updatedAt), updatedBy };
  throw new Refusal(
    "store_too_new",
    `A newer version wrote the adapter ${name}. Upgrade the service.`,
  );
}

/** The oldest format that can hold an adapter, so that a release which is rolled back still reads it. */
function formatOf(settings: AdapterSettings): number {
  const isNew = settings.targets.some(
    (target) =>
      isTemplated(settings, target) ||
      target.protects.some((fact) => fact.keySuffix || fact.versionIsToken),
  );
  return isNew || settings.operation !== undefined ? FORMAT : 1;
}

/** Reads D1 each time, so that a change by an admin holds at once. */
export async function findAdapter(env: Databases, name: string): Promise<Registration | undefined> {
  const rows = await withFirstDatabase(
    env,
    (db) => db.select().from(adapters).where(eq(adapters.name, name)),
    D1_TIMEOUT_MS,
  ).catch((error) => {
    const seen = lastSeen.get(name);
    if (seen && Date.now() - seen.at < SERVICE_LIMITS.graceMs) return seen.adapter;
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

/** Gives back the adapter that was found under a name, or refuses because there was none. */
export function requireAdapter(name: string, found: Registration | undefined): Registration {
  if (found) return found;
  throw new Refusal(
    "adapter_not_found",
    `There is no adapter ${name}. An admin registers one with PUT /v1/adapters/${name}.`,
  );
}

export async function saveAdapter(
  env: Databases,
  name: string,
  settings: AdapterSettings,
  updatedBy: string,
): Promise<Registration> {
  // This throws if a newer version wrote the adapter, which must not be overwritten.
  await findAdapter(env, name);
  const row = { name, format: formatOf(settings), settings, updatedAt: Date.now(), updatedBy };
  lastSeen.delete(name);
  await withFirstDatabase(env, (db) =>
    db.insert(adapters).values(row).onConflictDoUpdate({ target: adapters.name, set: row }),
  );
  return describe(row);
}

export async function removeAdapter(env: Databases, name: string): Promise<boolean> {
  lastSeen.delete(name);
  const rows = await withFirstDatabase(env, (db) =>
    db.delete(adapters).where(eq(adapters.name, name)).returning({ name: adapters.name }),
  );
  return rows.length > 0;
}

export async function listAdapters(
  env: Databases,
  after = "",
): Promise<{ adapters: Registration[]; next: string | null }> {
  const loaded = await withFirstDatabase(env, (db) =>
    db
      .select()
      .from(adapters)
      .where(gt(adapters.name, after))
      .orderBy(adapters.name)
      .limit(SERVICE_LIMITS.adaptersPerPage + 1),
  );
  const { rows, next } = cutPage(loaded, SERVICE_LIMITS.adaptersPerPage, ({ name }) => name);
  return { adapters: rows.map(describe), next };
}
