import { index, integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The latest `eventId`s that observations have carried, each with what it was used for. */
export const seenEvents = sqliteTable(
  "seen_events",
  {
    eventId: text("event_id").primaryKey(),
    digest: text("digest").notNull(),
    /** Counts the ids in the order in which they came. */
    number: integer("number").notNull().default(0),
    seenAt: integer("seen_at").notNull().default(0),
  },
  (table) => [index("seen_events_number").on(table.number)],
);

/**
 * What has been heard of a key, and when. It is kept apart from the fact because a key can be heard
 * of before it has a value, and because a restore replaces the facts but must not forget this.
 */
export const eventOrder = sqliteTable("event_order", {
  key: text("key").primaryKey(),
  /** The date of the newest webhook that said what the fact is. Only a later one replaces it. */
  eventAt: real("event_at"),
  /** A webhook dated before this is known to be older. One from here to `eventAt` has no known place. */
  eventFrom: real("event_from"),
  /** When the API last said what the fact is, on the service's clock. */
  writtenAt: integer("written_at"),
  /** When it was last said that the fact could not be checked. */
  doubtedAt: real("doubted_at"),
  /** What the newest event said: a digest and a version, or "revoked". Null if that is not known. */
  said: text("said"),
  /** Fingerprints of the key's latest events, by which a repeat is known however old it is. */
  recent: text("recent", { mode: "json" }).$type<string[]>().notNull(),
});
