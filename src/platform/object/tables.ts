import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** One row: who the object is, and the last event that D1 is known to have. It outlives a deletion. */
export const stream = sqliteTable("stream", {
  id: integer("id").primaryKey(),
  name: text("name").notNull(),
  shippedSeq: integer("shipped_seq").notNull(),
  shippedHash: text("shipped_hash").notNull(),
  /** The time of the last shipment, so that a clock that went back is noticed after a restart too. */
  clock: integer("clock").notNull(),
  /** The last restore of the whole service that the object knows of. See rollback.ts. */
  restoreId: text("restore_id"),
  /** The time of the last shipped event that a caller caused, and not the service itself. */
  usedAt: integer("used_at"),
});

export const outbox = sqliteTable("outbox", {
  id: integer("id").primaryKey(),
  seq: integer("seq").notNull(),
  type: text("type").notNull(),
  at: integer("at").notNull(),
  subject: text("subject"),
  reference: text("reference"),
  hash: text("hash").notNull(),
  body: text("body").notNull(),
});
