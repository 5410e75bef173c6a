// An event's `body` in D1 is either the text that was hashed, or a blob: one byte for the format, then
// that text deflated. Deflate is given a dictionary of the usual words and the row's other columns,
// so what is left is little more than the event's digests and ids.

import { deflateRawSync, inflateRawSync } from "node:zlib";
import { bytesToHex } from "@noble/hashes/utils.js";
import { sql } from "drizzle-orm";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { timestamp } from "#core/time.ts";
import type { events } from "../tables/history.ts";
import { type StoredEvent, toEvent } from "./store.ts";

export type EventRow = Omit<typeof events.$inferSelect, "id">;
type Columns = Omit<EventRow, "body" | "hash">;

const FORMAT = 1;

/** Stored rows need these very bytes. Other words take another {@link FORMAT}. */
const WORDS =
  '"approval":{"approvedBy":[{"askedAt":"askedBy":"state":"pending","attempt":{"attemptId":"adapter":"precondition":' +
  '"rules":[{"mode":"enforce","judged":[{"judgedOn":{"narrowing":"idempotencyKey":"retryUntil":"evidence":{"authority":' +
  '"incarnation":"epoch":"settings":"cause":"suspect":[{"usedBy":"readCount":"outcome":"done","note":' +
  '"changed":[{"current":{"pinned":{"reason":"changed","code":"artifact_stale","detail":" is stale: ' +
  '"previous":{"staleCount":0,"stale":[],"observedAt":"validUntil":"generation":1,"key":"source":"status":"current",' +
  '"digest":"sha256:","version":"observed","onceKey":"","requestKey":"call/","target":"' +
  '{"actor":{"id":"service","name":"service"}{"actor":{"id":"admin","name":"admin"}{"actor":{"id":"key_","name":"' +
  '"data":{"artifact":{"id":"plan","revision":1},"assurance":"declared","closureDigest":"sha256:' +
  '","effectDigest":"sha256:","expiresAt":"","issuedAt":"","leaseId":"lease_","operation":"';

/** A page of history is bounded by its stored size, so this bounds what a page can grow to. */
const LONGEST_PACKED = 4000;

/** SQL reads inside these: `explain` walks publications, and retention looks up what was dropped. */
const READ_BY_SQL = ["artifact.published", "artifacts.dropped"];

/** An allow that a shadow rule would have denied stays text too, so that SQL can pick it out. */
const SHADOWED = '"wouldDeny":';
export const IS_SHADOWED = sql`(typeof(body) = 'text' and type in ('gate.allowed', 'validation.passed') and instr(body, ${SHADOWED}))`;

/** A small window and hash table, since setting up the default ones costs more than the work. */
const TUNING = { windowBits: 13, memLevel: 5 };

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** Only printable ASCII is sure to come back from D1 as it was sent. */
const plain = (text: string | null) => /^[ -~]*/.exec(text ?? "")?.[0];

function dictionaryOf({ stream, seq, type, at, subject, reference }: Columns): Uint8Array {
  return encoder.encode(
    `${WORDS}"},"at":"${timestamp(at)}","data":{"","decisionId":"${plain(subject)}","reference":"${plain(reference)}"` +
      `},"prevHash":"sha256:","seq":${seq},"stream":"${plain(stream)}","type":"${type}"}`,
  );
}

/** The blob for an event's body, in hex. Null if the body is stored as text. */
export function packedBody(stream: string, event: StoredEvent): string | null {
  const isReadBySql = READ_BY_SQL.includes(event.type) || event.body.includes(SHADOWED);
  if (isReadBySql || event.body.length > LONGEST_PACKED) return null;
  const dictionary = dictionaryOf({ ...event, stream });
  const deflated = deflateRawSync(event.body, { ...TUNING, dictionary });
  return bytesToHex(Uint8Array.of(FORMAT)) + bytesToHex(deflated);
}

/** A row with the text that was hashed. One that was damaged gets no text, which fails its hash. */
export function unpacked(row: EventRow): StoredEvent {
  const { body } = row;
  if (typeof body === "string") return { ...row, body };
  const bytes = new Uint8Array(body);
  if (bytes[0] !== FORMAT) return { ...row, body: "" };
  try {
    const options = { dictionary: dictionaryOf(row), maxOutputLength: 3 * LONGEST_PACKED };
    return { ...row, body: decoder.decode(inflateRawSync(bytes.subarray(1), options)) };
  } catch {
    return { ...row, body: "" };
  }
}

export function eventOfRow(row: EventRow): HistoryEvent {
  return toEvent(unpacked(row));
}
