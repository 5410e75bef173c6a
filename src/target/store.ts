import { FENCING_LIMITS } from "#core/limits.ts";

export const STORE_VERSION = 1;
/** Old records dropped at a time. */
export const PRUNE_ROWS = 200;
const PRUNE_EVERY_CALLS = 50;

export interface StoreOptions {
  /**
   * How long after its deadline an attempt is remembered. Register the adapter with this
   * `remembersForMs`, or less. Seven days by default.
   */
  remembersForMs?: number;
}

/** One attempt, as a store sees it. Answers are opaque text. */
export interface Settlement<Transaction> {
  attemptId: string;
  deadlineMs: number;
  nowMs: number;
  /** Reads the current ETag. A store awaits it only if its transactions can wait. */
  etag(transaction: Transaction): unknown;
  /** The answer to store in place of writing, if the effect must not run. */
  refusal(etag: unknown): string | undefined;
  write(transaction: Transaction): unknown;
  /** The answer to store once `write` has returned `result`. */
  commit(result: unknown): string;
}

/** Where a target keeps its attempts: beside the data that the effects change. */
export interface TargetStore<Transaction> {
  /** True when a transaction cannot span an `await`. */
  readonly synchronous: boolean;
  /**
   * In one transaction, and one at a time for each attempt: returns the stored answer if there is
   * one, or else makes one, stores it and returns it. Gives `undefined`, and stores nothing, for an
   * unknown attempt whose deadline is no later than that of a record it has dropped. An error rolls
   * everything back.
   */
  settle(settlement: Settlement<Transaction>): Promise<string | undefined>;
}

/** Returns a function that says, now and then, up to which deadline records may be dropped. */
export function pruneSchedule(options: StoreOptions): (nowMs: number) => number | undefined {
  const { remembersForMs = FENCING_LIMITS.defaultRememberMs } = options;
  if (!Number.isSafeInteger(remembersForMs) || remembersForMs <= 0) {
    throw new TypeError("remembersForMs must be a whole number of milliseconds above zero.");
  }
  let calls = 0;
  return (nowMs) => (calls++ % PRUNE_EVERY_CALLS === 0 ? nowMs - remembersForMs : undefined);
}

export function assertKnownVersion(version: unknown): void {
  if (Number(version) === STORE_VERSION) return;
  throw new Error(
    `The stillholds_attempts table has format ${version}, and this version reads ${STORE_VERSION}. Upgrade the stillholds package.`,
  );
}
