import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { FactStatus } from "#core/schemas/observation.ts";
import type { SourceConfig } from "#core/schemas/source.ts";
import type { UrlPin } from "#core/schemas/url-pin.ts";
import type { Secrets } from "#core/source/config.ts";
import type { Branch } from "./kinds/github/order.ts";

export * from "#objects/notify/tables.ts";

/** What the checks and webhooks of one incarnation have found. */
export interface Watch {
  lastCheck?: { at: number; ok: boolean; reason?: string | undefined };
  pausedUntil?: number | undefined;
  lastWebhookAt?: number;
  pin?: UrlPin | undefined;
  note?: string | undefined;
  /** Readings in a row that each differed from the one before. */
  restless?: number;
  branch?: Branch;
  /** When the head was last known to be the head. */
  confirmedAt?: number;
  polled?: { commit: string; etag: string } | undefined;
  /** Outlives a rename, which the name in the settings does not. */
  repositoryId?: number | undefined;
}

/** One row. It outlives a deletion, so that stamps and generations never repeat for a name. */
export const source = sqliteTable("source", {
  id: integer("id").primaryKey(),
  /** Null once deleted. */
  config: text("config", { mode: "json" }).$type<SourceConfig>(),
  secrets: text("secrets", { mode: "json" }).$type<Secrets>().notNull(),
  incarnation: text("incarnation").notNull(),
  /** Counts the transactions that wrote a fact. */
  stamp: integer("stamp").notNull(),
  /** No fact that has been dropped got beyond this generation. */
  floor: integer("floor").notNull(),
  watch: text("watch", { mode: "json" }).$type<Watch>().notNull(),
  checkAt: integer("check_at"),
  /** Whether Cron's list is known to agree with the settings. */
  enlisted: integer("enlisted", { mode: "boolean" }).notNull(),
});

export const facts = sqliteTable(
  "facts",
  {
    id: integer("id").primaryKey(),
    key: text("key").notNull().unique(),
    version: text("version").notNull(),
    digest: text("digest").notNull(),
    /** JSON text. */
    value: text("value"),
    generation: integer("generation").notNull(),
    state: text("state").$type<FactStatus>().notNull(),
    observedAt: integer("observed_at").notNull(),
    validForMs: integer("valid_for_ms"),
    doubtAt: integer("doubt_at"),
    cause: text("cause"),
    stamp: integer("stamp").notNull(),
    eventAt: real("event_at"),
    writtenAt: integer("written_at"),
    /** For a `paths:` fact that could not be carried to the head: the last commit where it held. */
    anchor: text("anchor"),
    /** Of an earlier incarnation, and kept only until the subscribers have heard that. */
    dropped: integer("dropped", { mode: "boolean" }).notNull(),
  },
  (table) => [
    index("facts_doubt").on(table.state, table.doubtAt).where(sql`doubt_at is not null`),
    index("facts_dropped").on(table.dropped).where(sql`dropped = 1`),
  ],
);

export const seenEvents = sqliteTable("seen_events", {
  eventId: text("event_id").primaryKey(),
  digest: text("digest").notNull(),
});

export const subscribers = sqliteTable(
  "subscribers",
  {
    lineage: text("lineage").primaryKey(),
    holdUntil: integer("hold_until").notNull(),
    /** Makes every grant a write, which is when the platform checks that this instance is the one. */
    grants: integer("grants").notNull(),
    /** The stamp up to which the lineage has confirmed every change to its keys. */
    told: integer("told").notNull(),
  },
  (table) => [index("subscribers_hold").on(table.holdUntil)],
);

export const subscriptions = sqliteTable(
  "subscriptions",
  { lineage: text("lineage").notNull(), key: text("key").notNull() },
  (table) => [
    primaryKey({ columns: [table.lineage, table.key] }),
    index("subscriptions_key").on(table.key, table.lineage),
  ],
);

/** A change that a holder has yet to confirm. `until` is the end of the hold that it had then. */
export const debts = sqliteTable(
  "debts",
  {
    lineage: text("lineage").notNull(),
    stamp: integer("stamp").notNull(),
    until: integer("until").notNull(),
  },
  (table) => [primaryKey({ columns: [table.lineage, table.stamp] })],
);

/** A changed key whose idle subscribers are being told, in the order of their names. */
export const sweeps = sqliteTable("sweeps", {
  key: text("key").primaryKey(),
  stamp: integer("stamp").notNull(),
  cursor: text("cursor").notNull(),
  /** Whether another pass must follow this one. */
  again: integer("again", { mode: "boolean" }).notNull(),
  round: integer("round").notNull(),
  dueAt: integer("due_at").notNull(),
});

/** The latest pushes, and comparisons made through GitHub's API. */
export const diffs = sqliteTable("diffs", {
  id: integer("id").primaryKey(),
  before: text("before").notNull(),
  after: text("after").notNull(),
  paths: text("paths", { mode: "json" }).$type<string[]>().notNull(),
  complete: integer("complete", { mode: "boolean" }).notNull(),
  pushedAt: integer("pushed_at"),
  /** GitHub's id for the delivery, if it sent one. Null for a comparison. */
  delivery: text("delivery"),
});
