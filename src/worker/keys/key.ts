import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Caller } from "#core/access.ts";
import { digest } from "#core/digest.ts";
import type { KeyInfo } from "#core/schemas/key.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { randomHex } from "#platform/random.ts";
import type { KeyRow } from "./store.ts";

/** A key carries its own id, so that D1 is asked by primary key and junk is never asked about. */
export function newKey(): { id: string; key: string } {
  return keyOf(randomHex(8), randomHex(24));
}

/**
 * The key of a request that has an `Idempotency-Key`. Only a key's hash is stored, so a repeat has to
 * work the key out again. Other terms give the same id with another secret.
 */
export function keyFor(request: string, terms: unknown, adminSecret: string) {
  const derived = (from: unknown, chars: number) =>
    bytesToHex(hmac(sha256, utf8ToBytes(adminSecret), utf8ToBytes(digest("key", from)))).slice(
      0,
      chars,
    );
  return keyOf(derived({ request }, 16), derived({ request, terms }, 48));
}

function keyOf(id: string, secret: string) {
  return { id: `key_${id}`, key: `shk_${id}_${secret}` };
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
