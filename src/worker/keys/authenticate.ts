import { eq } from "drizzle-orm";
import type { Caller } from "#core/access.ts";
import { sha256Hex } from "#core/digest.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { withFirstDatabase } from "#platform/databases.ts";
import { type Env, numberSetting } from "#platform/env.ts";
import { idOfKey } from "./key.ts";
import { keys } from "./tables.ts";

/** Added to the time that a lookup may take, this stops a revoked key within 30 s. */
const RECHECK_MS = 20_000;
const LOOKUP_TIMEOUT_MS = 3000;
/** While D1 is down, a known key is looked up only this often, so that few decisions wait for it. */
const RETRY_MS = 5000;
const KNOWN_KEYS = 10_000;

const ADMIN: Caller = { id: "admin", name: "admin", scopes: ["admin"] };

/** The keys that this isolate has seen to be good, by hash. */
const known = new Map<string, { caller: Caller; checkedAt: number; nextCheckAt: number }>();
/** Counts this isolate's revocations. A lookup that ran during one may be outdated, and is not kept. */
let revocations = 0;
let admin = { secret: "", hash: "" };

export function requireAdminSecret(env: Env): string {
  const secret = env.STILLHOLDS_ADMIN_KEY?.trim();
  if (secret) return secret;
  throw new Refusal(
    "not_configured",
    "The service has no admin secret. Set one: wrangler secret put STILLHOLDS_ADMIN_KEY.",
  );
}

export async function authenticate(env: Env, request: Request): Promise<Caller> {
  const key = /^Bearer +(\S.*)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!key)
    throw new Refusal("unauthorized", "Send a key in the header Authorization: Bearer KEY.");
  // Hashes are what is compared, so the time that a comparison takes says nothing about a key.
  const hash = sha256Hex(key);
  const secret = requireAdminSecret(env);
  if (admin.secret !== secret) admin = { secret, hash: sha256Hex(secret) };
  if (hash === admin.hash) return ADMIN;

  const now = Date.now();
  const seen = known.get(hash);
  if (seen && now < seen.nextCheckAt) return seen.caller;
  const id = idOfKey(key);
  const revocationsBefore = revocations;
  let caller: Caller | undefined;
  try {
    caller = id === undefined ? undefined : await lookUp(env, id, hash);
  } catch (error) {
    const graceEnd =
      (seen?.checkedAt ?? -Infinity) +
      numberSetting(env, "STILLHOLDS_KEY_GRACE_MS", SERVICE_LIMITS.graceMs);
    if (!seen || now >= graceEnd) throw error;
    seen.nextCheckAt = Math.min(Date.now() + RETRY_MS, graceEnd);
    return seen.caller;
  }
  known.delete(hash);
  if (!caller) throw new Refusal("unauthorized", "The key is unknown or has been revoked.");
  const [oldest] = known.keys();
  if (oldest && known.size >= KNOWN_KEYS) known.delete(oldest);
  if (revocations === revocationsBefore)
    known.set(hash, { caller, checkedAt: now, nextCheckAt: now + RECHECK_MS });
  return caller;
}

async function lookUp(env: Env, id: string, hash: string): Promise<Caller | undefined> {
  const [row] = await withFirstDatabase(
    env,
    (db) => db.select().from(keys).where(eq(keys.id, id)),
    LOOKUP_TIMEOUT_MS,
  );
  if (row?.hash !== hash || row.revokedAt !== null) return undefined;
  return { id, name: row.name, scopes: row.scopes, prefixes: row.prefixes ?? undefined };
}

/** Makes a revocation take effect at once in this isolate. The others learn of it within 30 s. */
export function forgetKey(hash: string): void {
  revocations++;
  known.delete(hash);
}
