import { assertJson, JsonError, parseJson } from "#core/json.ts";
import { LIMITS } from "#core/limits.ts";
import type { Denial, Read } from "#core/schemas/lease.ts";
import type { Facts } from "./facts.ts";
import type { NarrowingOptions } from "./narrowing.ts";
import { type Reader, type Reading, versionOf } from "./reading.ts";
import type { Tracker } from "./tracker.ts";
import type { CallOptions } from "./transport.ts";

/** A reader, and how its fact is pinned when the plan is made from it. */
export interface NarrowReader extends NarrowingOptions {
  read: Reader;
}

/** A reader for each fact, by its key. */
export type Readers = Record<string, Reader | NarrowReader>;

/** The values in one gate call. The rest of the body is left for the effect and the keys. */
const SENT_VALUE_BYTES = LIMITS.bodyBytes / 4;

function entriesOf(readers: Readers): (NarrowReader & { key: string })[] {
  return Object.entries(readers).map(([key, given]) =>
    typeof given === "function" ? { key, read: given } : { ...given, key },
  );
}

/** Reads each fact, records it, and pins it as its reader says. */
export async function pinAll(
  reads: Tracker,
  readers: Readers,
  { signal }: CallOptions,
): Promise<void> {
  await Promise.all(
    entriesOf(readers).map(({ key, read, ...narrowing }) =>
      reads.observe(key, read, { ...narrowing, signal }),
    ),
  );
}

/**
 * Runs every reader, and gives the reads in the form that the gate takes. A value is sent if it may
 * be and there is room, smallest first. Any other read is sent as its version, which can only make
 * a narrow pin deny more.
 */
export async function reread(readers: Readers): Promise<Read[]> {
  const readings = await Promise.all(
    entriesOf(readers).map(async ({ key, read }) => {
      const reading = await read();
      return { key, reading, bytes: sendableBytes(reading) };
    }),
  );
  const sent = new Set<string>();
  let room = SENT_VALUE_BYTES;
  for (const { key, bytes } of readings.toSorted((one, other) => one.bytes - other.bytes)) {
    if (bytes > room) break;
    room -= bytes;
    sent.add(key);
  }
  return readings.map(({ key, reading }) =>
    sent.has(key)
      ? { key, value: reading.value, asVersion: reading.version }
      : { key, version: versionOf(reading) },
  );
}

/** The size of a reading's value, or more than any room if the value must stay here. */
function sendableBytes({ value, digestOnly }: Reading): number {
  if (digestOnly) return Number.MAX_SAFE_INTEGER;
  try {
    assertJson(value);
    const text = JSON.stringify(value);
    // The service also refuses some JSON text, such as a whole number beyond 2^53.
    parseJson(text);
    return new TextEncoder().encode(text).length;
  } catch (error) {
    // A reading that has a version of its own needs no JSON value.
    if (error instanceof JsonError) return Number.MAX_SAFE_INTEGER;
    throw error;
  }
}

/**
 * Records the facts whose re-read denied, so that what rests on them goes stale.
 *
 * @returns The keys that were recorded. A failure here must not hide the denial, so none is thrown.
 */
export async function observeDiffering(
  facts: Facts,
  readers: Readers,
  { changed = [] }: Denial,
  options: CallOptions,
): Promise<string[]> {
  const differing = entriesOf(readers).filter(({ key }) =>
    changed.some((one) => one.reason === "read_differs" && one.key === key && !one.source),
  );
  const results = await Promise.allSettled(
    differing.map(({ key, read }) => facts.refresh(key, read, options).then(() => key)),
  );
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}
