// The `Idempotency-Key` header. Its standard writes the key in quotes, and most clients send it bare.

import { sha256Hex } from "./digest.ts";
import { quote, Refusal } from "./problem.ts";

/** A string of RFC 8941. */
const QUOTED = /^"((?:[^"\\]|\\["\\])+)"$/;

const ID_PREFIX = "idempotency-key/";

/** A call's input, with the header as it was sent. */
export interface Idempotent {
  idempotencyKey?: string | undefined;
}

export function isQuoted(header: string): boolean {
  return QUOTED.test(header);
}

function bare(header: string): string {
  return QUOTED.exec(header)?.[1]?.replace(/\\(.)/g, "$1") ?? header;
}

/** A key is stored as it was sent, so it is looked for in both forms: this one first, then the other. */
export function spellingsOf(header: string): [string, string] {
  return [header, isQuoted(header) ? bare(header) : `"${header.replace(/["\\]/g, "\\$&")}"`];
}

/**
 * An id that is the same for both forms of a key, to stand where a `callId` or an `eventId` would.
 * `scope` keeps one key apart on different routes.
 */
export function requestIdOf(scope: string, header: string | undefined): string | undefined {
  return header === undefined ? undefined : ID_PREFIX + sha256Hex(`${scope}\n${bare(header)}`);
}

export function isRequestId(id: string): boolean {
  return id.startsWith(ID_PREFIX);
}

export function idempotencyConflict(key?: string): Refusal {
  return new Refusal(
    "idempotency_conflict",
    `${key === undefined ? "The Idempotency-Key" : quote(key)} was first sent with another request. Use a new key for each request.`,
  );
}
