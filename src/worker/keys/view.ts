import type { KeyInfo } from "#core/schemas/key.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import type { keys } from "#platform/tables/keys.ts";

export function keyView(row: typeof keys.$inferSelect): KeyInfo {
  return {
    id: row.id,
    name: row.name,
    scopes: row.scopes,
    prefixes: row.prefixes ?? undefined,
    createdAt: timestamp(row.createdAt),
    createdBy: row.createdBy,
    revokedAt: optionalTimestamp(row.revokedAt),
  };
}
