import {
  assertKnownVersion,
  PRUNE_ROWS,
  pruneSchedule,
  type Settlement,
  STORE_VERSION,
  type StoreOptions,
  type TargetStore,
} from "./store.ts";

interface Sql {
  exec(query: string, ...bindings: (string | number)[]): { toArray(): Record<string, unknown>[] };
}

/** The part of `ctx.storage` that the store uses. */
export interface DurableStorage<Transaction extends Sql = Sql> {
  sql: Transaction;
  transactionSync<Result>(run: () => Result): Result;
}

/**
 * Keeps attempts in a Durable Object's SQLite. `etag` and `write` get `storage.sql`, and must be
 * synchronous.
 *
 * @example fencedHandler({ store: durableObjectStore(ctx.storage), etag, write })
 */
export function durableObjectStore<Transaction extends Sql>(
  storage: DurableStorage<Transaction>,
  options: StoreOptions = {},
): TargetStore<Transaction> {
  const due = pruneSchedule(options);
  const { sql } = storage;
  return {
    synchronous: true,
    settle: async (settlement) =>
      storage.transactionSync(() => {
        const forgottenThroughMs = open(sql);
        const answer = answerOnce(sql, settlement, forgottenThroughMs);
        const beforeMs = due(settlement.nowMs);
        if (beforeMs !== undefined) prune(sql, beforeMs);
        return answer;
      }),
  };
}

/** Runs each time, since a rolled-back first request or `deleteAll` takes the tables away. */
function open(sql: Sql): number {
  sql.exec(`CREATE TABLE IF NOT EXISTS stillholds_store (
    id INTEGER PRIMARY KEY, version INTEGER NOT NULL, forgotten_through_ms INTEGER NOT NULL)`);
  const [state] = sql.exec("SELECT * FROM stillholds_store").toArray();
  if (state) {
    assertKnownVersion(state.version);
    return Number(state.forgotten_through_ms);
  }
  sql.exec(`CREATE TABLE stillholds_attempts (
    id TEXT PRIMARY KEY, deadline_ms INTEGER NOT NULL, answer TEXT NOT NULL) WITHOUT ROWID`);
  sql.exec("CREATE INDEX stillholds_attempts_deadline ON stillholds_attempts (deadline_ms)");
  sql.exec("INSERT INTO stillholds_store VALUES (1, ?, 0)", STORE_VERSION);
  return 0;
}

function answerOnce<Transaction extends Sql>(
  sql: Transaction,
  settlement: Settlement<Transaction>,
  forgottenThroughMs: number,
): string | undefined {
  const { attemptId, deadlineMs } = settlement;
  const [stored] = sql
    .exec("SELECT answer FROM stillholds_attempts WHERE id = ?", attemptId)
    .toArray();
  if (stored) return String(stored.answer);
  if (deadlineMs <= forgottenThroughMs) return undefined;
  const answer =
    settlement.refusal(finished(settlement.etag(sql))) ??
    settlement.commit(finished(settlement.write(sql)));
  sql.exec("INSERT INTO stillholds_attempts VALUES (?, ?, ?)", attemptId, deadlineMs, answer);
  return answer;
}

function finished(value: unknown): unknown {
  if (typeof value !== "object" || value === null || !("then" in value)) return value;
  throw new TypeError(
    "etag or write returned a promise. A Durable Object's transaction cannot wait: make them synchronous.",
  );
}

function prune(sql: Sql, beforeMs: number): void {
  const dropped = sql
    .exec(
      `DELETE FROM stillholds_attempts WHERE id IN (
         SELECT id FROM stillholds_attempts WHERE deadline_ms < ? ORDER BY deadline_ms LIMIT ?)
       RETURNING deadline_ms`,
      beforeMs,
      PRUNE_ROWS,
    )
    .toArray();
  if (dropped.length === 0) return;
  sql.exec(
    "UPDATE stillholds_store SET forgotten_through_ms = max(forgotten_through_ms, ?)",
    Math.max(...dropped.map((row) => Number(row.deadline_ms))),
  );
}
