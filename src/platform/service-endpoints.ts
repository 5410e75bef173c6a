import { and, eq } from "drizzle-orm";
import { withFirstDatabase } from "./databases.ts";
import type { Env } from "./env.ts";
import { serviceEndpoints } from "./tables/endpoints.ts";
import { noneIfUnmigrated } from "./unmigrated.ts";

export type ServiceEndpointRow = typeof serviceEndpoints.$inferSelect;

/** The endpoints of the whole service. Objects ask only while they ship history or send. */
export interface ServiceEndpoints {
  list(): Promise<ServiceEndpointRow[]>;
  /** Notes how a delivery went, unless the endpoint has been given another URL since. */
  note(
    endpoint: ServiceEndpointRow,
    health: Pick<ServiceEndpointRow, "disabled" | "failure">,
  ): Promise<void>;
}

export function d1ServiceEndpoints(env: Env): ServiceEndpoints {
  const table = serviceEndpoints;
  return {
    async list() {
      const rows = await withFirstDatabase(env, (db) =>
        noneIfUnmigrated(db, "endpoints", db.select().from(table).orderBy(table.name)),
      );
      const publicUrl = env.STILLHOLDS_PUBLIC_URL?.trim().replace(/\/+$/, "");
      return publicUrl ? rows.map((row) => ({ ...row, serviceUrl: publicUrl })) : rows;
    },
    async note({ name, url }, health) {
      const same = and(eq(table.name, name), eq(table.url, url));
      await withFirstDatabase(env, (db) => db.update(table).set(health).where(same));
    },
  };
}
