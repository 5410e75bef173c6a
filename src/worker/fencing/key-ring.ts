import type { KeySet, SigningKey } from "#core/fencing/signature.ts";
import { Refusal } from "#core/problem.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { withD1 } from "#platform/databases.ts";
import type { Env } from "#platform/env.ts";
import { randomHex } from "#platform/random.ts";
import { signingKeys } from "#platform/tables/fencing.ts";
import { deriveKey } from "./derive-key.ts";

const FORMAT = 1;
/** How long an isolate goes on signing with a key that was rotated elsewhere. */
const SIGN_FOR_MS = 30_000;
/** The list needs no key, so it must not cost a query each time. */
const PUBLISH_FOR_MS = 1000;
const MAX_KEYS = 1000;
const MAX_TRIES = 3;
const D1_TIMEOUT_MS = 2000;

type Row = typeof signingKeys.$inferSelect;

interface Ring {
  secret: string;
  current: SigningKey;
  published: KeySet;
  loadedAt: number;
}

const rings = new WeakMap<D1Database, Ring>();

/** The key that signs now. The first call on a deployment makes it. */
export async function currentKey(env: Env): Promise<SigningKey> {
  return (await ringOf(env, SIGN_FOR_MS)).current;
}

/** Every key that has ever signed, oldest first. */
export async function publishedKeys(env: Env): Promise<KeySet> {
  return (await ringOf(env, PUBLISH_FOR_MS)).published;
}

export async function rotateKey(env: Env): Promise<KeySet> {
  await addKey(env, await readRows(env));
  return (await load(env)).published;
}

async function ringOf(env: Env, maxAgeMs: number): Promise<Ring> {
  const cached = rings.get(env.DB);
  const known = cached?.secret === secretOf(env) ? cached : undefined;
  if (known && Date.now() - known.loadedAt < maxAgeMs) return known;
  try {
    return await load(env);
  } catch (error) {
    // A retired key stays published, so signing with it through an outage does no harm.
    const down = error instanceof Refusal && error.problem.code === "unavailable";
    if (known && down) return known;
    throw error;
  }
}

async function load(env: Env): Promise<Ring> {
  const secret = secretOf(env);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const rows = await readRows(env);
    const last = rows.at(-1);
    const current = last && (await deriveKey(secret, last.salt));
    if (current && current.publicKey === last.publicKey) {
      const ring = { secret, current, published: publish(rows), loadedAt: Date.now() };
      rings.set(env.DB, ring);
      return ring;
    }
    // There is no key yet, or the secret has changed and the last key can no longer be derived.
    await addKey(env, rows);
  }
  throw new Refusal("unavailable", "The signing secret is being changed. Try again in a minute.");
}

async function readRows(env: Env): Promise<Row[]> {
  const rows = await withD1(
    env.DB,
    (db) => db.select().from(signingKeys).orderBy(signingKeys.generation).limit(MAX_KEYS),
    D1_TIMEOUT_MS,
  );
  if (rows.every(({ format }) => format <= FORMAT)) return rows;
  throw new Refusal(
    "store_too_new",
    "A newer version wrote the signing keys. Upgrade the service.",
  );
}

/** Of two isolates that add the same generation, one wins and both then use its key. */
async function addKey(env: Env, rows: Row[]): Promise<void> {
  if (rows.length >= MAX_KEYS) {
    throw new Refusal("too_many_signing_keys", `The limit of ${MAX_KEYS} signing keys is reached.`);
  }
  const salt = randomHex(32);
  const { kid, publicKey } = await deriveKey(secretOf(env), salt);
  const generation = (rows.at(-1)?.generation ?? 0) + 1;
  const row = { generation, format: FORMAT, salt, kid, publicKey, createdAt: Date.now() };
  await withD1(env.DB, (db) => db.insert(signingKeys).values(row).onConflictDoNothing());
}

function publish(rows: Row[]): KeySet {
  return {
    keys: rows.map(({ kid, publicKey, createdAt }, index) => ({
      kty: "OKP",
      crv: "Ed25519",
      x: publicKey,
      kid,
      alg: "EdDSA",
      use: "sig",
      createdAt: timestamp(createdAt),
      retiredAt: optionalTimestamp(rows[index + 1]?.createdAt),
    })),
  };
}

function secretOf(env: Env): string {
  const secret = env.STILLHOLDS_SIGNING_SECRET || env.STILLHOLDS_ADMIN_KEY;
  if (secret) return secret;
  throw new Refusal("not_configured", "Set the secret STILLHOLDS_ADMIN_KEY.");
}
