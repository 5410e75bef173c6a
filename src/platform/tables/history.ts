import { isNotNull, sql } from "drizzle-orm";
import {
  customType,
  index,
  integer,
  primaryKey,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
import type { ApprovalRecord } from "#core/schemas/approval.ts";

/** SQLite uses a partial index only for a query that has its condition, word for word. */
export const IS_DENIAL = sql`type like '%.denied'`;

/** A text column that also holds blobs, which D1 gives as arrays of bytes. */
const textOrBytes = customType<{ data: string | number[] }>({ dataType: () => "text" });

/** The rowid stays the key: rows this wide would each spill into an overflow page without one. */
export const events = sqliteTable(
  "events",
  {
    id: integer("id").primaryKey(),
    stream: text("stream").notNull(),
    seq: integer("seq").notNull(),
    type: text("type").notNull(),
    at: integer("at").notNull(),
    /** The decision id or closure digest that the event is about. */
    subject: text("subject"),
    reference: text("reference"),
    hash: text("hash").notNull(),
    /** The exact text that was hashed, which is usually packed. See history/packing.ts. */
    body: textOrBytes("body").notNull(),
  },
  (table) => [
    uniqueIndex("events_place").on(table.stream, table.seq),
    index("events_subject").on(table.subject).where(isNotNull(table.subject)),
    index("events_reference").on(table.reference).where(isNotNull(table.reference)),
    index("events_denied").on(table.stream, table.seq).where(IS_DENIAL),
  ],
);

/** Which objects exist. It trails them by a moment, so it serves lists and never a decision. */
export const directory = sqliteTable(
  "directory",
  {
    kind: text("kind", { enum: ["lineage", "source"] }).notNull(),
    name: text("name").notNull(),
    /** 0 is faulted, 1 needs attention, 2 is healthy: lists show the lowest first. */
    health: integer("health").notNull(),
    summary: text("summary").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.kind, table.name] }),
    index("directory_health").on(table.kind, table.health, table.name),
  ],
);

/** The pending and approved approvals, written with their events. It serves lists and never a decision. */
export const openApprovals = sqliteTable(
  "open_approvals",
  {
    id: text("id").primaryKey(),
    lineage: text("lineage").notNull(),
    state: text("state").notNull(),
    askedAt: integer("asked_at").notNull(),
    expiresAt: integer("expires_at").notNull(),
    record: text("record", { mode: "json" }).$type<ApprovalRecord>().notNull(),
  },
  (table) => [index("open_approvals_age").on(table.state, table.askedAt, table.id)],
);

/** The last event of a stream that retention has passed. The chain that is kept starts from its hash. */
export const checkpoints = sqliteTable("checkpoints", {
  stream: text("stream").primaryKey(),
  seq: integer("seq").notNull(),
  hash: text("hash").notNull(),
});

/** One row: the id of the last event that retention has passed. */
export const retention = sqliteTable("retention", {
  id: integer("id").primaryKey(),
  passed: integer("passed").notNull(),
});
