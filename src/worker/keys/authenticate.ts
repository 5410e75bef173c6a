import type { Caller } from "#core/access.ts";
import { sha256Hex } from "#core/digest.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { Env } from "#platform/env.ts";
import { type Asker, D1Cache } from "../d1-cache.ts";
import { callerOf, idOfKey } from "./key.ts";
import { findKey } from "./store.ts";

const KNOWN_KEYS = 10_000;

const ADMIN: Caller = { id: "admin", name: "admin", scopes: ["admin"] };

/** The keys that this isolate has found, by hash. */
const known = new D1Cache<Caller | undefined>(KNOWN_KEYS);
let admin = { secret: "", hash: "" };

export function requireAdminSecret(env: Env): string {
  const secret = env.STILLHOLDS_ADMIN_KEY?.trim();
  if (secret) return secret;
  throw new Refusal(
    "not_configured",
    "The service has no admin secret. Set one: wrangler secret put STILLHOLDS_ADMIN_KEY.",
  );
}

export async function authenticate(asker: Asker, request: Request): Promise<Caller> {
  const { env } = asker;
  const key = /^Bearer +(\S.*)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!key)
    throw new Refusal("unauthorized", "Send a key in the header Authorization: Bearer KEY.");
  // Hashes are what is compared, so the time that a comparison takes says nothing about a key.
  const hash = sha256Hex(key);
  const secret = requireAdminSecret(env);
  if (admin.secret !== secret) admin = { secret, hash: sha256Hex(secret) };
  if (hash === admin.hash) return ADMIN;

  const caller = await known.get(asker, hash, async (timeoutMs) => {
    const id = idOfKey(key);
    const row = id === undefined ? undefined : await findKey(env, id, timeoutMs);
    return row?.hash === hash && row.revokedAt === null ? callerOf(row) : undefined;
  });
  if (!caller) throw new Refusal("unauthorized", "The key is unknown or has been revoked.");
  // Checked on every request, so neither the cache nor its grace lengthens a key's life.
  if (caller.expiresAt !== undefined && Date.now() >= Date.parse(caller.expiresAt)) {
    throw new Refusal(
      "unauthorized",
      `The key ${quote(caller.name)} expired at ${caller.expiresAt}. Ask an admin for a new one.`,
    );
  }
  return caller;
}

/** Makes a revocation take effect at once in this isolate. The others learn of it within 30 s. */
export function forgetKey(hash: string): void {
  known.forget(hash);
}
