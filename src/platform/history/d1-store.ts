import { and, desc, eq, gt, lte, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { CHAIN_START } from "#core/chain.ts";
import { fitPage } from "#core/paging.ts";
import { type Databases, FIRST_DATABASE, withDatabase, withFirstDatabase } from "../databases.ts";
import { restoreIdOf } from "../env.ts";
import { checkpoints, directory, events } from "../tables/history.ts";
import { listApprovalsOf } from "./open-approvals.ts";
import { packedBody, unpacked } from "./packing.ts";
import { findPlace, place, recordedPlace } from "./placement.ts";
import {
  HEALTH,
  type HistoryStore,
  type Listing,
  type StoredEvent,
  type Stream,
  streamName,
} from "./store.ts";

/** Keeps a page well inside an isolate's memory, however large its events are. */
const PAGE_CHARS = 4_000_000;

export function d1History(env: Databases): HistoryStore {
  // A stream never moves, so its place is asked for once.
  const places = new Map<string, number>();
  async function placeOf<Found extends number | undefined>(
    stream: Stream,
    find: (env: Databases, stream: Stream) => Promise<Found>,
  ): Promise<number | Found> {
    const number = places.get(streamName(stream)) ?? (await find(env, stream));
    if (number !== undefined) places.set(streamName(stream), number);
    return number;
  }

  async function list(stream: Stream, listing: Listing | null): Promise<void> {
    await withFirstDatabase(env, (db) => writeListing(env, db, stream, listing));
  }

  return {
    list,

    async head(stream, isNew) {
      const number = await placeOf(stream, isNew ? recordedPlace : findPlace);
      if (number === undefined) return CHAIN_START;
      return withDatabase(env, number, async (db) => {
        const [[last = CHAIN_START], [checkpoint = CHAIN_START]] = await db.batch([
          db
            .select({ seq: events.seq, hash: events.hash })
            .from(events)
            .where(eq(events.stream, streamName(stream)))
            .orderBy(desc(events.seq))
            .limit(1),
          selectCheckpoint(db, stream),
        ]);
        return last.seq > checkpoint.seq ? last : checkpoint;
      });
    },

    async append(stream, batch, listing) {
      const number = await placeOf(stream, place);
      const isApart = number !== FIRST_DATABASE;
      // The listing goes first: once the events have landed, nothing would try it again.
      if (listing !== undefined && isApart) await list(stream, listing);
      await withDatabase(env, number, async (db) => {
        const insert = insertEvents(db, streamName(stream), batch);
        const lists = listApprovalsOf(db, stream, batch);
        if (listing !== undefined && !isApart) lists.push(writeListing(env, db, stream, listing));
        await (lists.length === 0 ? insert : db.batch([insert, ...lists]));
      });
    },

    async read(stream, after, limit) {
      const number = await placeOf(stream, findPlace);
      if (number === undefined) return { events: [], more: false };
      return withDatabase(env, number, async (db) => {
        const name = streamName(stream);
        const start = sql`max(${after}, coalesce((select seq from ${checkpoints} where stream = ${name}), 0))`;
        const later = and(eq(events.stream, name), gt(events.seq, start));
        const sizes = await db
          .select({ seq: events.seq, chars: sql<number>`length(${events.body})` })
          .from(events)
          .where(later)
          .orderBy(events.seq)
          .limit(limit + 1);
        const fitting = fitPage(sizes.slice(0, limit), PAGE_CHARS, (size) => size.chars);
        // One batch is one transaction, so retention cannot come between the two.
        const [rows, [checkpoint]] = await db.batch([
          db
            .select()
            .from(events)
            .where(and(later, lte(events.seq, fitting.at(-1)?.seq ?? 0)))
            .orderBy(events.seq),
          selectCheckpoint(db, stream),
        ]);
        return {
          events: rows.map(unpacked),
          more: sizes.length > fitting.length,
          checkpoint: checkpoint && checkpoint.seq > after ? checkpoint : undefined,
        };
      });
    },
  };
}

function selectCheckpoint(db: DrizzleD1Database, stream: Stream) {
  return db
    .select({ seq: checkpoints.seq, hash: checkpoints.hash })
    .from(checkpoints)
    .where(eq(checkpoints.stream, streamName(stream)));
}

/** A statement takes 100 parameters, so a batch goes as one array. A lone event may be too large to wrap. */
function insertEvents(db: DrizzleD1Database, stream: string, batch: StoredEvent[]) {
  const packed = batch.map((event) => packedBody(stream, event));
  const [only] = batch;
  if (only && batch.length === 1 && packed[0] === null) {
    const { seq, type, at, subject, reference, hash, body } = only;
    return db.insert(events).values({ stream, seq, type, at, subject, reference, hash, body });
  }
  const rows = JSON.stringify(
    batch.map((e, index) => [
      e.seq,
      e.type,
      e.at,
      e.subject,
      e.reference,
      e.hash,
      packed[index],
      packed[index] ? null : e.body,
    ]),
  );
  return db
    .insert(events)
    .select(
      sql`select null, ${stream}, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, coalesce(unhex(value ->> 6), value ->> 7) from json_each(${rows})`,
    );
}

/** The line says under which restore id it was written, since an older one no longer holds. */
function writeListing(
  env: Databases,
  db: DrizzleD1Database,
  { kind, name }: Stream,
  listing: Listing | null,
) {
  if (!listing)
    return db.delete(directory).where(and(eq(directory.kind, kind), eq(directory.name, name)));
  const { troubles } = listing;
  const summary = { ...listing.summary, restoreId: restoreIdOf(env) };
  const troubled = troubles.includes("lineage_faulted") ? HEALTH.faulted : HEALTH.needsAttention;
  const set =
    troubles.length > 0
      ? { health: troubled, summary: JSON.stringify({ ...summary, troubles }) }
      : { health: HEALTH.healthy, summary: JSON.stringify(summary) };
  return db
    .insert(directory)
    .values({ kind, name, ...set })
    .onConflictDoUpdate({
      target: [directory.kind, directory.name],
      set,
      setWhere: sql`${directory.health} != ${set.health} or ${directory.summary} != ${set.summary}`,
    });
}
