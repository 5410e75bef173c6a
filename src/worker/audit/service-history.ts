import { and, desc, eq, gt } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import type { Caller } from "#core/access.ts";
import { CHAIN_START } from "#core/chain.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { HistoryPage } from "#core/schemas/history.ts";
import { timestamp } from "#core/time.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { eventOfRow } from "#platform/history/packing.ts";
import { seal } from "#platform/object/outbox.ts";
import { checkpoints, events } from "#platform/tables/history.ts";

/** The chain of changes to rules and to the service's endpoints. No object owns it. */
const STREAM = "service/settings";
/** Each try is up to four queries, of the 50 that the Free plan gives a request. */
const TRIES = 10;

/** What to answer, and the write that it takes with the event that tells of it, if it takes one. */
interface Plan<Answer> {
  answer: Answer;
  change?: {
    type: `${string}.${string}`;
    data: Record<string, unknown>;
    write: BatchItem<"sqlite">;
  };
}

const selectCheckpoint = (db: DrizzleD1Database) =>
  db
    .select({ seq: checkpoints.seq, hash: checkpoints.hash })
    .from(checkpoints)
    .where(eq(checkpoints.stream, STREAM));

async function headOf(db: DrizzleD1Database) {
  const [[last = CHAIN_START], [checkpoint = CHAIN_START]] = await db.batch([
    db
      .select({ seq: events.seq, hash: events.hash })
      .from(events)
      .where(eq(events.stream, STREAM))
      .orderBy(desc(events.seq))
      .limit(1),
    selectCheckpoint(db),
  ]);
  return last.seq > checkpoint.seq ? last : checkpoint;
}

/**
 * Stores a change together with its event. Two changes cannot take the same place in the chain, so
 * the later one fails whole and is planned again on what the first left.
 */
export function changeService<Answer>(
  env: Databases,
  { id, name }: Caller,
  plan: (db: DrizzleD1Database, event: { seq: number; at: number }) => Promise<Plan<Answer>>,
): Promise<Answer> {
  return withFirstDatabase(env, async (db) => {
    let head = await headOf(db);
    for (let tries = 1; ; tries++) {
      const at = Date.now();
      const { answer, change } = await plan(db, { seq: head.seq + 1, at });
      if (!change) return answer;
      const { type, data, write } = change;
      const told = { stream: STREAM, type, at: timestamp(at), actor: { id, name }, data };
      const { event, body } = seal(told, head);
      const row = { stream: STREAM, seq: event.seq, type, at, hash: event.hash, body };
      try {
        await db.batch([db.insert(events).values(row), write]);
        return answer;
      } catch (error) {
        head = await headOf(db);
        // The write may have landed and only its answer been lost.
        if (head.hash === event.hash) return answer;
        if (head.seq < event.seq || tries === TRIES) throw error;
      }
    }
  });
}

/** One page of the service's own history, oldest first. */
export function serviceHistory(
  env: Databases,
  { after = 0, limit = LIMITS.defaultPageItems }: PageQuery,
): Promise<HistoryPage> {
  return withFirstDatabase(env, async (db) => {
    const [found, [checkpoint]] = await db.batch([
      db
        .select()
        .from(events)
        .where(and(eq(events.stream, STREAM), gt(events.seq, after)))
        .orderBy(events.seq)
        .limit(limit + 1),
      selectCheckpoint(db),
    ]);
    const { rows, next } = cutPage(found, limit, (row) => row.seq);
    const skipped = checkpoint && checkpoint.seq > after ? checkpoint : undefined;
    return { events: rows.map(eventOfRow), next, checkpoint: skipped };
  });
}
