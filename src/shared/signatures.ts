import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { SOURCE_LIMITS } from "#core/limits.ts";

const PREFIX = "whsec_";
const SHOWN_SECRET = /^(?:(?:v1,)?whsec_)?([A-Za-z0-9+/]{32,87})(={0,2})$/;
/** The random bytes of a secret that the service makes. */
export const SECRET_BYTES = 32;

/** Checks a body as it arrives, so that its size does not matter. */
export interface Verifier {
  update(chunk: Uint8Array): void;
  /** Call once, after the last chunk. */
  genuine(): boolean;
}

export const toBase64 = (bytes: Uint8Array): string => btoa(String.fromCharCode(...bytes));
const keyOf = (secret: string) =>
  Uint8Array.from(atob(secret.slice(PREFIX.length)), (char) => char.charCodeAt(0));

/** A Standard Webhooks secret. GitHub takes the same text as its secret. */
export const webhookSecret = (random: Uint8Array): string => PREFIX + toBase64(random);

/** A Standard Webhooks secret as it is stored, from any form in which senders show one. */
export function standardSecretIn(shown: string): string | undefined {
  const [, digits, padding] = SHOWN_SECRET.exec(shown) ?? [];
  if (!digits || digits.length % 4 === 1) return undefined;
  const padded = digits.padEnd(Math.ceil(digits.length / 4) * 4, "=");
  return padding && padded !== digits + padding ? undefined : PREFIX + padded;
}

/** Whether a signature's date is near enough that the delivery is no replay of an old one. */
export const isRecent = (seconds: string, now: number): boolean =>
  Math.abs(Number(seconds) * 1000 - now) <= SOURCE_LIMITS.toleranceMs;

/**
 * The headers that sign a body as a Standard Webhooks delivery, with each of the secrets.
 *
 * @example fetch(url, { method: "POST", body, headers: signStandard([secret], "msg_1", now, body) })
 */
export function signStandard(secrets: string[], id: string, now: number, body: string) {
  const seconds = String(Math.floor(now / 1000));
  const signed = utf8ToBytes(`${id}.${seconds}.${body}`);
  const signatures = secrets.map((secret) => `v1,${toBase64(hmac(sha256, keyOf(secret), signed))}`);
  return {
    "webhook-id": id,
    "webhook-timestamp": seconds,
    "webhook-signature": signatures.join(" "),
  };
}

/** A verifier for a Standard Webhooks delivery, or the reason its headers cannot be genuine. */
export function standardVerifier(
  secrets: string[],
  headers: Record<string, string | undefined>,
  now: number,
): Verifier | string {
  const [id, seconds, signatures] = ["id", "timestamp", "signature"].map(
    (name) => headers[`webhook-${name}`] ?? headers[`svix-${name}`],
  );
  if (!id || !seconds || !signatures) {
    return "it lacks one of webhook-id, webhook-timestamp and webhook-signature";
  }
  if (!isRecent(seconds, now)) {
    return "its webhook-timestamp is more than five minutes from now: sign each attempt anew";
  }
  const claimed = signatures.split(/,? +/, SOURCE_LIMITS.signaturesPerDelivery);
  const verifier = verifierOf(secrets.map(keyOf), claimed, (mac) => `v1,${toBase64(mac)}`);
  verifier.update(utf8ToBytes(`${id}.${seconds}.`));
  return verifier;
}

/** As {@link standardVerifier}, for GitHub's `X-Hub-Signature-256`. */
export function githubVerifier(
  secrets: string[],
  headers: Record<string, string | undefined>,
): Verifier | string {
  const claimed = headers["x-hub-signature-256"];
  if (!claimed) return "it lacks X-Hub-Signature-256: give the webhook a secret on GitHub";
  const keys = secrets.map((secret) => utf8ToBytes(secret));
  return verifierOf(keys, [claimed], (mac) => `sha256=${bytesToHex(mac)}`);
}

/** Checks that one of the claimed texts spells the body's HMAC-SHA256 under one of the keys. */
export function verifierOf(
  keys: Uint8Array[],
  claimed: string[],
  spell: (mac: Uint8Array) => string,
): Verifier {
  const macs = keys.map((key) => hmac.create(sha256, key));
  return {
    update(chunk) {
      for (const mac of macs) mac.update(chunk);
    },
    genuine() {
      const expected = macs.map((mac) => spell(mac.digest()));
      return expected.flatMap((right) => claimed.map((one) => same(right, one))).includes(true);
    },
  };
}

/** Takes the same time wherever the two differ. */
export function same(expected: string, claimed: string): boolean {
  let difference = expected.length ^ claimed.length;
  for (let index = 0; index < expected.length; index++) {
    difference |= expected.charCodeAt(index) ^ claimed.charCodeAt(index);
  }
  return difference === 0;
}

/** A secret that signs webhooks. The current one has no end, and an older one works until `until`. */
export interface WebhookSecret {
  secret: string;
  until: number | null;
  /** Names the request for which the service made it, if that had an `Idempotency-Key`. */
  madeFor?: string | undefined;
}

/** The secret that an earlier try of a request made, so that a repeat shows it and makes no other. */
export function madeEarlier(kept: WebhookSecret[], request: string | undefined) {
  return kept.find(({ madeFor }) => madeFor !== undefined && madeFor === request);
}

export function liveSecrets(secrets: WebhookSecret[], now: number): string[] {
  return secrets.filter(({ until }) => until === null || until > now).map(({ secret }) => secret);
}

/** An endpoint's secrets once `secret` is the current one, if it is given. The last signs for a day more. */
export function rotated(
  kept: WebhookSecret[],
  secret: string | undefined,
  now: number,
  madeFor?: string,
): WebhookSecret[] {
  if (secret === undefined) return kept;
  const until = now + SOURCE_LIMITS.defaultOverlapMs;
  return [{ secret, until: null, madeFor }, ...kept.slice(0, 1).map((old) => ({ ...old, until }))];
}
