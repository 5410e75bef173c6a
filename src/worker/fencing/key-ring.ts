import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { calculateJwkThumbprint, exportJWK } from "jose";
import { sha256Hex } from "#core/digest.ts";
import type { KeySet, SigningKey } from "#core/fencing/signature.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { withFirstDatabase } from "#platform/databases.ts";
import type { Env } from "#platform/env.ts";
import { randomHex } from "#platform/random.ts";
import { signingKeys } from "./tables.ts";

const FORMAT = 1;
/** How long an isolate goes on signing with a key that was rotated elsewhere. */
const SIGN_FOR_MS = 30_000;
/** Anyone may ask for the public keys, so a request must not always cost a query. */
const PUBLISH_FOR_MS = 1000;
const MAX_TRIES = 3;
const D1_TIMEOUT_MS = 2000;

type Row = typeof signingKeys.$inferSelect;

/** The key that signs, and the public halves of all the keys that ever have. */
interface Ring {
  secret: string;
  current: SigningKey;
  published: KeySet;
  loadedAt: number;
}

/** The ring that this isolate loaded last. */
let cached: Ring | undefined;

/** The key that signs now. The first call on a deployment makes it. */
export async function currentKey(env: Env): Promise<SigningKey> {
  return (await ringOf(env, SIGN_FOR_MS)).current;
}

/** Every key that has ever signed, oldest first. */
export async function publishedKeys(env: Env): Promise<KeySet> {
  return (await ringOf(env, PUBLISH_FOR_MS)).published;
}

/** The salt starts with a mark of the request, by which a repeat knows that its key is there. */
export async function rotateKey(env: Env, request?: string): Promise<KeySet> {
  const rows = await readRows(env);
  const mark = request && sha256Hex(request);
  if (!mark || !rows.some(({ salt }) => salt.startsWith(mark))) await addKey(env, rows, mark);
  return (await load(env)).published;
}

async function ringOf(env: Env, maxAgeMs: number): Promise<Ring> {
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
      cached = { secret, current, published: publish(rows), loadedAt: Date.now() };
      return cached;
    }
    // There is no key yet, or the secret has changed and the last key can no longer be derived.
    await addKey(env, rows);
  }
  throw new Refusal("unavailable", "The signing secret is being changed. Try again in a minute.");
}

async function readRows(env: Env): Promise<Row[]> {
  const rows = await withFirstDatabase(
    env,
    (db) =>
      db
        .select()
        .from(signingKeys)
        .orderBy(signingKeys.generation)
        .limit(SERVICE_LIMITS.signingKeys),
    D1_TIMEOUT_MS,
  );
  if (rows.every(({ format }) => format <= FORMAT)) return rows;
  throw new Refusal(
    "store_too_new",
    "A newer version wrote the signing keys. Upgrade the service.",
  );
}

/** Of two isolates that add the same generation, one wins and both then use its key. */
async function addKey(env: Env, rows: Row[], mark = ""): Promise<void> {
  if (rows.length >= SERVICE_LIMITS.signingKeys) {
    throw new Refusal(
      "too_many_signing_keys",
      `The limit of ${SERVICE_LIMITS.signingKeys} signing keys is reached.`,
    );
  }
  const salt = mark + randomHex(32);
  const { kid, publicKey } = await deriveKey(secretOf(env), salt);
  const generation = (rows.at(-1)?.generation ?? 0) + 1;
  const row = { generation, format: FORMAT, salt, kid, publicKey, createdAt: Date.now() };
  await withFirstDatabase(env, (db) => db.insert(signingKeys).values(row).onConflictDoNothing());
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

const PURPOSE = utf8ToBytes("stillholds.v1 receipt signing key");
/** What precedes the seed in the PKCS #8 form of an Ed25519 key (RFC 8410). */
const PKCS8_HEAD = hexToBytes("302e020100300506032b657004220420");

/** Making the key takes both the secret, which is not in D1, and the salt, which is never published. */
export async function deriveKey(
  secret: string,
  salt: string,
): Promise<SigningKey & { publicKey: string }> {
  const seed = hkdf(sha256, utf8ToBytes(secret), hexToBytes(salt), PURPOSE, 32);
  const der = concatBytes(PKCS8_HEAD, seed);
  const privateKey = await crypto.subtle.importKey("pkcs8", der, "Ed25519", true, ["sign"]);
  const { x } = await exportJWK(privateKey);
  if (x === undefined) throw new Error("The runtime gave no public half for an Ed25519 key.");
  const kid = await calculateJwkThumbprint({ kty: "OKP", crv: "Ed25519", x });
  return { kid, privateKey, publicKey: x };
}
