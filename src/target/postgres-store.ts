import {
  assertKnownVersion,
  PRUNE_ROWS,
  pruneSchedule,
  type Settlement,
  STORE_VERSION,
  type StoreOptions,
  type TargetStore,
} from "./store.ts";

/** The part of a `pg` client that the store uses. */
export interface PostgresClient {
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

export interface PostgresPool<Client extends PostgresClient = PostgresClient> {
  connect(): Promise<Client>;
  /** Never called. TypeScript infers the client's type only if both of `pg`'s forms are here. */
  connect(callback: never): void;
}

const MAX_TRIES = 10;
/** Serialization failure and deadlock: nothing was committed, and a new try sees the winner. */
const LOST_A_RACE = new Set(["40001", "40P01"]);

const SCHEMA = `
  SELECT pg_advisory_xact_lock(hashtext('stillholds_store'));
  CREATE TABLE IF NOT EXISTS stillholds_store (
    id integer PRIMARY KEY, version integer NOT NULL, forgotten_through_ms bigint NOT NULL);
  CREATE TABLE IF NOT EXISTS stillholds_attempts (
    id text PRIMARY KEY, deadline_ms bigint NOT NULL, answer text NOT NULL);
  CREATE INDEX IF NOT EXISTS stillholds_attempts_deadline ON stillholds_attempts (deadline_ms);
  INSERT INTO stillholds_store VALUES (1, ${STORE_VERSION}, 0) ON CONFLICT DO NOTHING`;

const PRUNE = `
  WITH dropped AS (
    DELETE FROM stillholds_attempts WHERE id IN (
      SELECT id FROM stillholds_attempts WHERE deadline_ms < $1
      ORDER BY deadline_ms LIMIT ${PRUNE_ROWS} FOR UPDATE SKIP LOCKED)
    RETURNING deadline_ms)
  UPDATE stillholds_store
  SET forgotten_through_ms = greatest(forgotten_through_ms, (SELECT max(deadline_ms) FROM dropped))
  WHERE EXISTS (SELECT FROM dropped)`;

/**
 * Keeps attempts in PostgreSQL. `etag` and `write` get a client inside a `REPEATABLE READ`
 * transaction, and run again if it loses a race, so they must change nothing outside it.
 *
 * @example fencedHandler({ store: postgresStore(new pg.Pool()), etag, write })
 */
export function postgresStore<Client extends PostgresClient>(
  pool: PostgresPool<Client>,
  options: StoreOptions = {},
): TargetStore<Client> {
  const due = pruneSchedule(options);
  let opened = false;
  return {
    synchronous: false,
    settle: (settlement) =>
      withClient(pool, async (client) => {
        if (!opened) await open(client);
        opened = true;
        const answer = await transact(client, () => answerOnce(client, settlement));
        const beforeMs = due(settlement.nowMs);
        // The outcome is committed. Failing to tidy up must not hide it.
        if (beforeMs !== undefined) await client.query(PRUNE, [beforeMs]).catch(() => {});
        return answer;
      }),
  };
}

async function withClient<Client extends PostgresClient, Result>(
  pool: PostgresPool<Client>,
  run: (client: Client) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  // Without a listener, a connection that drops between two queries would end the process.
  let broken = false;
  const onError = () => {
    broken = true;
  };
  client.on("error", onError);
  try {
    return await run(client);
  } catch (error) {
    await client.query("ROLLBACK").catch(onError);
    throw error;
  } finally {
    client.off("error", onError);
    client.release(broken);
  }
}

/** Looks first, so that a role without the right to create tables works once they exist. */
async function open(client: PostgresClient): Promise<void> {
  const { rows } = await client.query("SELECT to_regclass('stillholds_store') AS found");
  if (!rows[0]?.found) await client.query(SCHEMA);
}

async function transact<Result>(client: PostgresClient, run: () => Promise<Result>) {
  for (let tries = 1; ; tries++) {
    try {
      await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ");
      const result = await run();
      await client.query("COMMIT");
      return result;
    } catch (error) {
      const code = error instanceof Error && "code" in error ? String(error.code) : "";
      if (tries === MAX_TRIES || !LOST_A_RACE.has(code)) throw error;
      await client.query("ROLLBACK");
    }
  }
}

async function answerOnce<Client extends PostgresClient>(
  client: Client,
  settlement: Settlement<Client>,
) {
  const { attemptId, deadlineMs } = settlement;
  const [state] = (await client.query("SELECT * FROM stillholds_store")).rows;
  assertKnownVersion(state?.version);
  const found = await client.query("SELECT answer FROM stillholds_attempts WHERE id = $1", [
    attemptId,
  ]);
  if (found.rows[0]) return String(found.rows[0].answer);
  if (deadlineMs <= Number(state?.forgotten_through_ms)) return undefined;
  // The row is the attempt's lock. A duplicate or a resolve waits here, fails to serialize when
  // this transaction commits, and finds the answer on its next try.
  await client.query(
    "INSERT INTO stillholds_attempts VALUES ($1, $2, '') ON CONFLICT (id) DO NOTHING",
    [attemptId, deadlineMs],
  );
  const answer =
    settlement.refusal(await settlement.etag(client)) ??
    settlement.commit(await settlement.write(client));
  await client.query("UPDATE stillholds_attempts SET answer = $2 WHERE id = $1", [
    attemptId,
    answer,
  ]);
  return answer;
}
