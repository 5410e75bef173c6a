import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Each `eventId` that an observation has carried, with what it was used for. */
export const seenEvents = sqliteTable("seen_events", {
  eventId: text("event_id").primaryKey(),
  digest: text("digest").notNull(),
});
