import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import { JsonError } from "./json.ts";

export { DIGEST_PATTERN } from "./limits.ts";

const VERSION_TAG = "stillholds.v1";

const encoder = new TextEncoder();

/** The RFC 8785 form of a JSON value. */
export function canonicalJson(value: unknown): string {
  const text = canonicalize(value);
  if (text === undefined) throw new JsonError(`${typeof value} is not JSON`);
  return text;
}

/** Plain SHA-256 in hex, of bytes or of text as UTF-8. */
export function sha256Hex(data: string | Uint8Array): string {
  return bytesToHex(sha256(typeof data === "string" ? encoder.encode(data) : data));
}

/** As {@link digest}, for a value that is already in canonical form. */
export function digestCanonical(domain: string, canonical: string): string {
  return `sha256:${sha256Hex(`${VERSION_TAG}\n${domain}\n${canonical}`)}`;
}

/**
 * The digest of a JSON value within a domain. The domain keeps one kind of thing from passing for
 * another.
 *
 * @example digest("value", { maxRefund: 100 }) // what an observation of that value stores
 */
export function digest(domain: string, value: unknown): string {
  return digestCanonical(domain, canonicalJson(value));
}

/** The digest that a lease binds: what is done, where, and by which operation. */
export function effectDigest(of: { effect: unknown; target: string; operation: string }): string {
  return digest("effect", { effect: of.effect, operation: of.operation, target: of.target });
}

/** The version that stands for a value which was given none: the start of its digest. */
export function valueVersion(value: unknown): string {
  return versionOfDigest(digest("value", value));
}

export function versionOfDigest(valueDigest: string): string {
  return valueDigest.slice(0, "sha256:".length + 32);
}
