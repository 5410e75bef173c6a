import type { Caller } from "#core/access.ts";
import type { KeyInfo } from "#core/schemas/key.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { randomHex } from "#platform/random.ts";
import type { KeyRow } from "./store.ts";

/** A key carries its own id, so that D1 is asked by primary key and junk is never asked about. */
export function newKey(): { id: string; key: string } {
  const id = randomHex(8);
  return { id: `key_${id}`, key: `shk_${id}_${randomHex(24)}` };
}

export function idOfKey(key: string): string | undefined {
  const id = /^shk_([0-9a-f]{16})_[0-9a-f]{48}$/.exec(key)?.[1];
  return id && `key_${id}`;
}

export function callerOf(row: KeyRow): Caller {
  return {
    id: row.id,
    name: row.name,
    scopes: row.scopes,
    prefixes: row.prefixes ?? undefined,
    readPrefixes: row.readPrefixes ?? undefined,
    expiresAt: optionalTimestamp(row.expiresAt),
  };
}

export function keyView(row: KeyRow): KeyInfo {
  return {
    ...callerOf(row),
    createdAt: timestamp(row.createdAt),
    createdBy: row.createdBy,
    revokedAt: optionalTimestamp(row.revokedAt),
  };
}
