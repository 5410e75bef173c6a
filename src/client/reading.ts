import { digest, versionOfDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { ObservationInput } from "#core/schemas/observation.ts";
import { StillholdsError } from "./error.ts";
import type { Transport } from "./transport.ts";

/** What a fact was when you read it. */
export interface Reading<Value = unknown> {
  value: Value;
  /** Defaults to one made from the value's digest. */
  version?: string | undefined;
  /** The fact turns suspect if it is not read again within this time. */
  validForMs?: number | undefined;
  /** Send only the value's digest: for a secret, or for more than 256 KiB. */
  digestOnly?: boolean | undefined;
}

export type Reader<Value = unknown> = () => Reading<Value> | Promise<Reading<Value>>;

const WRITE_TRIES = 4;

/** The version of a reading: its own, or the one that its value gives. */
export function versionOf({ version, value }: Reading): string {
  return version ?? versionOfDigest(digestOf(value));
}

function digestOf(value: unknown): string {
  assertJson(value);
  return digest("value", value);
}

export function toObservation(key: string, reading: Reading): ObservationInput {
  const { value, validForMs } = reading;
  return {
    key,
    version: versionOf(reading),
    validForMs,
    ...(reading.digestOnly ? { digest: digestOf(value) } : { value }),
  };
}

/**
 * Writes without a known generation. The first try has none, which is enough for a new or an
 * unchanged fact. A conflict names the generation, and `write` runs again with it.
 */
export async function withGeneration<T>(
  write: (expectedGeneration: number | undefined) => Promise<T>,
  tries = WRITE_TRIES,
): Promise<T> {
  let expectedGeneration: number | undefined;
  for (let count = 1; ; count++) {
    try {
      return await write(expectedGeneration);
    } catch (error) {
      const conflict = error instanceof StillholdsError && error.code === "generation_conflict";
      if (!conflict || count >= tries) throw error;
      expectedGeneration = Number(error.problem?.currentGeneration);
    }
  }
}

/**
 * Reads a fact and records it. After a conflict it reads *again*, so a slow reader never writes an
 * old value over a newer one.
 */
export async function readAndRecord<Value, Answer>(
  transport: Transport,
  key: string,
  read: Reader<Value>,
  observe: (input: ObservationInput) => Promise<Answer>,
): Promise<Answer & { value: Value }> {
  if (!transport.knowsServiceTime) await transport.get("/health");
  return withGeneration(async (expectedGeneration) => {
    const observedAt = transport.now();
    const reading = await read();
    const answer = await observe({
      ...toObservation(key, reading),
      observedAt,
      expectedGeneration,
    });
    return { ...answer, value: reading.value };
  });
}
