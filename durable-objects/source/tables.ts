import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { FactStatus } from "#core/schemas/observation.ts";
import type { SourceConfig } from "#core/schemas/source.ts";
import type { Secrets } from "./settings.ts";

export * from "#objects/notify/tables.ts";

interface LastCheck {
  at: number;
  ok: boolean;
  reason?: string | undefined;
  /** When checks began to fail. Unknown if that was under version 0.1, which did not store it. */
  failingSince?: number | undefined;
}

/** What checks and webhooks have found. Each kind adds its own fields. */
export interface Watch {
  lastCheck?: LastCheck | undefined;
  pausedUntil?: number | undefined;
  lastWebhookAt?: number;
  /** An event from up to this time may have been followed by one that the source does not know. */
  unheardUntil?: number;
  /** The source had events under this name that it no longer knows. */
  forgotEvents?: boolean;
}

/** One row. It outlives a deletion, so that stamps and generations never repeat for a name. */
export const source = sqliteTable("source", {
  id: integer("id").primaryKey(),
  /** Null once deleted. */
  config: text("config", { mode: "json" }).$type<SourceConfig>(),
  secrets: text("secrets", { mode: "json" }).$type<Secrets>().notNull(),
  incarnation: text("incarnation").notNull(),
  /** Counts the transactions that wrote a fact. Each fact has the count of its last write. */
  stamp: integer("stamp").notNull(),
  /** The highest generation of any dropped fact. A new fact starts above it. */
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

/** The values that facts had a short while ago. See holds/values.ts. */
export const pastValues = sqliteTable(
  "past_values",
  {
    key: text("key").notNull(),
    generation: integer("generation").notNull(),
    until: integer("until").notNull(),
    version: text("version").notNull(),
    digest: text("digest").notNull(),
    value: text("value").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.key, table.generation] }),
    index("past_values_until").on(table.until),
  ],
);

/** A lineage that has copies of some facts. It is a holder until `holdUntil`, and idle after that. */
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
  {
    lineage: text("lineage").notNull(),
    key: text("key").notNull(),
    /** Whether the lineage has narrow pins on it, so that deliveries carry its value. */
    narrowed: integer("narrowed").notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.lineage, table.key] }),
    index("subscriptions_key").on(table.key, table.lineage),
  ],
);

/** A change that a holder has yet to confirm. `until` is the end of the hold that it had then. */
export const unconfirmed = sqliteTable(
  "debts",
  {
    lineage: text("lineage").notNull(),
    stamp: integer("stamp").notNull(),
    until: integer("until").notNull(),
  },
  (table) => [primaryKey({ columns: [table.lineage, table.stamp] })],
);

/** A changed key whose idle subscribers are being told, in the order of their names. */
export const idleNotices = sqliteTable("sweeps", {
  key: text("key").primaryKey(),
  stamp: integer("stamp").notNull(),
  cursor: text("cursor").notNull(),
  /** Whether another pass must follow this one. */
  again: integer("again", { mode: "boolean" }).notNull(),
  round: integer("round").notNull(),
  dueAt: integer("due_at").notNull(),
});
