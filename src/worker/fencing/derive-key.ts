import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { calculateJwkThumbprint, exportJWK } from "jose";
import type { SigningKey } from "#core/fencing/signature.ts";

const PURPOSE = utf8ToBytes("stillholds.v1 receipt signing key");
/** What precedes the seed in the PKCS #8 form of an Ed25519 key (RFC 8410). */
const PKCS8_HEAD = hexToBytes("302e020100300506032b657004220420");

/** Neither half is enough: the secret is not in D1, and the salt is never published. */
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
