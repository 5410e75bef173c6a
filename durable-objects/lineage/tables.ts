import { isNotNull, sql } from "drizzle-orm";
import {
  index,
  integer,
  primaryKey,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
import type { COMPLETENESS, STALE_ACTIONS } from "#core/schemas/artifact.ts";
import type { Actor } from "#core/schemas/fields.ts";
import type { ASSURANCES, OUTCOMES } from "#core/schemas/lease.ts";
import type { FaultCause, Settings } from "#core/schemas/lineage.ts";
import type { Failure, Narrowing } from "#core/schemas/narrowing.ts";
import type { FactStatus, Waiver } from "#core/schemas/observation.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import type { Reason, Usage } from "./gate/case.ts";

const flag = (name: string) => integer(name, { mode: "boolean" }).notNull();

/** How far a restore has come. See backup/restore-steps.ts. */
export interface Restoring {
  /** The next page to load, or 0 while the old graph is being dropped. */
  page: number;
  /** The digest of the export's last page, by which a repeat of that request is known. */
  lastPage: string;
  /** Whether history continues from the export without a gap. */
  wholeHistory: boolean;
  /** Whether numbers may have been given out that neither the store nor history knows of. */
  leaps: boolean;
}

/** One row, for as long as the lineage exists. */
export const lineage = sqliteTable("lineage", {
  id: integer("id").primaryKey(),
  createdAt: integer("created_at").notNull(),
  /** Changes with each recovery and restore. A lease from another epoch is refused. */
  epoch: text("epoch").notNull(),
  /** Only the settings that an admin has set. The others take their defaults. */
  settings: text("settings", { mode: "json" }).$type<Partial<Settings>>().notNull(),
  faultCause: text("fault_cause").$type<FaultCause>(),
  faultDetail: text("fault_detail"),
  faultedAt: integer("faulted_at"),
  /** The last revision that recovery has recomputed, while it runs. */
  recoveredUpTo: integer("recovered_up_to"),
  /** The longest path in the graph. While it is within `maxDepth`, no invalidation can be too deep. */
  height: integer("height").notNull(),
  /** Raised by each delivery, so that confirming one always takes a write. See holds/deliver.ts. */
  touches: integer("touches").notNull(),
  /** The highest id of a revision that was swept, so that it is not given out again. */
  sweptRevision: integer("swept_revision"),
  /** Set while a restore replaces the graph. */
  restoring: text("restoring", { mode: "json" }).$type<Restoring>(),
});

/** The lineage's own facts, and its copies of the sources' facts that it pins. */
export const facts = sqliteTable(
  "facts",
  {
    id: integer("id").primaryKey(),
    /** Empty for the lineage's own. */
    source: text("source").notNull(),
    key: text("key").notNull(),
    version: text("version").notNull(),
    digest: text("digest").notNull(),
    generation: integer("generation").notNull(),
    state: text("state").$type<FactStatus>().notNull(),
    observedAt: integer("observed_at").notNull(),
    validForMs: integer("valid_for_ms"),
    /** When the fact turned suspect, or will unless it is read again. */
    doubtAt: integer("doubt_at"),
    cause: text("cause"),
    /** For a copy, the number of the source's last write to the fact: see `Copy`. Otherwise 0. */
    stamp: integer("stamp").notNull(),
    /** A copy from an earlier incarnation of its source. Always `revoked`. */
    replaced: flag("replaced"),
    waiver: text("waiver", { mode: "json" }).$type<Waiver>(),
  },
  (table) => [
    uniqueIndex("facts_key").on(table.source, table.key).where(sql`replaced = 0`),
    index("facts_doubt").on(table.state, table.doubtAt).where(isNotNull(table.doubtAt)),
  ],
);

/** Each fact's current value. Apart from `facts`, so that walks over the graph read narrow rows. */
export const factValues = sqliteTable("fact_values", {
  fact: integer("fact")
    .primaryKey()
    .references(() => facts.id),
  value: text("value").notNull(),
});

/** What each generation was, to say what an outdated pin had read. */
export const factVersions = sqliteTable(
  "fact_versions",
  {
    fact: integer("fact")
      .notNull()
      .references(() => facts.id),
    generation: integer("generation").notNull(),
    version: text("version").notNull(),
    /** Null if the generation was disputed or revoked. */
    digest: text("digest"),
    /** A past generation's value, while something pins it or it is recent. */
    value: text("value"),
    /** When the value stops being recent. */
    recentUntil: integer("recent_until"),
  },
  (table) => [primaryKey({ columns: [table.fact, table.generation] })],
);

/** One row, once facts or revisions have been deleted or lost. See facts/generation-floor.ts. */
export const generationFloors = sqliteTable("remains", {
  id: integer("id").primaryKey(),
  generationFloor: integer("generation_floor").notNull(),
  revisionFloor: integer("revision_floor").notNull().default(0),
});

export const seenEvents = sqliteTable("seen_events", {
  eventId: text("event_id").primaryKey(),
  digest: text("digest").notNull(),
  at: integer("at").notNull(),
});

export const sourceLinks = sqliteTable("source_links", {
  source: text("source").primaryKey(),
  incarnation: text("incarnation").notNull(),
});

export const artifacts = sqliteTable("artifacts", {
  id: text("id").primaryKey(),
  latest: integer("latest").notNull(),
  /** Revisions before this one are superseded. */
  liveFrom: integer("live_from").notNull(),
  /** The content of every revision that is not stale. Null until one is born fresh. */
  liveContent: text("live_content"),
});

/** Ids rise with publication, and edges name existing revisions, so id order is topological. */
export const revisions = sqliteTable(
  "revisions",
  {
    id: integer("id").primaryKey(),
    artifact: text("artifact").notNull(),
    revision: integer("revision").notNull(),
    /** Set once and for good, when the revision goes stale. */
    cause: integer("cause"),
    /** Retired, and required by no revision that can still be used. Invalidation skips it. */
    dormant: flag("dormant"),
    height: integer("height").notNull(),
    expiresAt: integer("expires_at"),
    retiredAt: integer("retired_at"),
  },
  (table) => [
    uniqueIndex("revisions_name").on(table.artifact, table.revision),
    index("revisions_expiry")
      .on(table.expiresAt)
      .where(sql`expires_at is not null and retired_at is null`),
  ],
);

/** The part of a revision that never changes. Invalidation does not rewrite it. */
export const contents = sqliteTable("contents", {
  id: integer("id")
    .primaryKey()
    .references(() => revisions.id),
  kind: text("kind").notNull(),
  action: text("action").$type<(typeof STALE_ACTIONS)[number]>().notNull(),
  ownCompleteness: text("own_completeness").$type<(typeof COMPLETENESS)[number]>().notNull(),
  completeness: text("completeness").$type<(typeof COMPLETENESS)[number]>().notNull(),
  payloadDigest: text("payload_digest").notNull(),
  closureDigest: text("closure_digest").notNull(),
  effectDigests: text("effect_digests", { mode: "json" }).$type<string[]>(),
  /** The sources in the required closure. */
  sources: text("sources", { mode: "json" }).$type<string[]>(),
  publishedAt: integer("published_at").notNull(),
  /** True if the required closure has a narrow pin. */
  narrow: integer("narrow", { mode: "boolean" }),
  /** Who published it, and each revision that it was carried forward from. Null if that is not known. */
  publishers: text("publishers", { mode: "json" }).$type<Actor[]>(),
});

export const payloads = sqliteTable("payloads", {
  id: integer("id")
    .primaryKey()
    .references(() => revisions.id),
  payload: text("payload").notNull(),
});

/** Names a row of `narrowPins` among those of its fact. */
export interface PinKey {
  generation: number;
  narrowing: string;
  serial: number;
}

/**
 * A narrow pin and how it stands, once for all the revisions that share it. A whole pin gets a row,
 * with empty terms, only if its revision has other pins on the same fact.
 */
export const narrowPins = sqliteTable(
  "narrow_pins",
  {
    fact: integer("fact")
      .notNull()
      .references(() => facts.id),
    /** The generation that was read. */
    generation: integer("generation").notNull(),
    /** The digest of the terms. Empty for a whole pin. */
    narrowing: text("narrowing").notNull(),
    /** Tells an equal pin apart from one that broke before it was made. */
    serial: integer("serial").notNull(),
    /** The first generation that it is judged on: the one read, unless it was carried forward. */
    since: integer("since").notNull(),
    /** Set while it waits for a source's value: the last generation judged. Null means the current one. */
    judgedTo: integer("judged_to"),
    /** Set once and for good. `outdated` is what breaks any pin: a dispute, a revocation, a new incarnation. */
    failure: text("failure").$type<Failure | "outdated">(),
    failedAt: integer("failed_at"),
    terms: text("terms", { mode: "json" }).$type<Narrowing>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.fact, table.generation, table.narrowing, table.serial] }),
  ],
);

/** One for each fact that a revision pins. It is the pin itself, unless it lists `pins`. */
export const factEdges = sqliteTable(
  "fact_edges",
  {
    child: integer("child")
      .notNull()
      .references(() => revisions.id),
    fact: integer("fact")
      .notNull()
      .references(() => facts.id),
    /** With `pins`, this is the highest of their generations, and `required` is whether any is. */
    generation: integer("generation").notNull(),
    required: flag("required"),
    pins: text("pins", { mode: "json" }).$type<(PinKey & { required: boolean })[]>(),
  },
  (table) => [
    primaryKey({ columns: [table.child, table.fact] }),
    index("fact_edges_down").on(table.fact, table.generation, table.required),
  ],
);

export const revisionEdges = sqliteTable(
  "revision_edges",
  {
    child: integer("child")
      .notNull()
      .references(() => revisions.id),
    parent: integer("parent")
      .notNull()
      .references(() => revisions.id),
    required: flag("required"),
  },
  (table) => [
    primaryKey({ columns: [table.child, table.parent] }),
    index("revision_edges_down").on(table.parent, table.required),
  ],
);

/** Why revisions went stale: a fact left a generation, or an artifact was superseded. All null if unknown. */
export const causes = sqliteTable("causes", {
  id: integer("id").primaryKey(),
  at: integer("at").notNull(),
  fact: integer("fact"),
  generation: integer("generation"),
  artifact: text("artifact"),
  supersededBy: integer("superseded_by"),
  /** The digest of the narrowing, if it was a narrow pin on that generation that broke. */
  narrowing: text("narrowing"),
});

/** What each `Idempotency-Key` published. */
export const publications = sqliteTable("publications", {
  idempotencyKey: text("idempotency_key").primaryKey(),
  requestDigest: text("request_digest").notNull(),
  /** The revisions of one request have consecutive ids. */
  firstRevision: integer("first_revision").notNull(),
  at: integer("at").notNull(),
});

/**
 * A used lease whose outcome was reported as unknown, may still be retried, or rests on the agent's
 * word alone. Other leases stay out of the index, and so pay nothing for it.
 */
export const UNSETTLED = `outcome = 'unknown' or json_extract(usage, '$.kept') or (outcome is null and json_extract(usage, '$.retry') is not null)`;

/** A used lease that may be retried, while its report is awaited and not yet overdue. */
export const UNREPORTED = `outcome is null and json_extract(usage, '$.retry') is not null and json_extract(usage, '$.overdue') is null`;

/**
 * A lease's public id holds its row id, so finding it takes no index. Nothing is written to a lease
 * when its revision goes stale: the gate reads the revision.
 */
export const leases = sqliteTable(
  "leases",
  {
    id: integer("id").primaryKey(),
    token: text("token").notNull(),
    revision: integer("revision").notNull(),
    epoch: text("epoch").notNull(),
    effectDigest: text("effect_digest").notNull(),
    target: text("target").notNull(),
    operation: text("operation").notNull(),
    assurance: text("assurance").$type<(typeof ASSURANCES)[number]>().notNull(),
    issuedAt: integer("issued_at").notNull(),
    expiresAt: integer("expires_at").notNull(),
    onceKey: text("once_key"),
    reference: text("reference"),
    authority: text("authority"),
    precondition: text("precondition", { mode: "json" }).$type<BoundPrecondition>(),
    /** The `Idempotency-Key`, or a one-call gate's `callId`, that a retry finds the lease by. */
    requestKey: text("request_key"),
    ttlMs: integer("ttl_ms").notNull(),
    death: text("death", { mode: "json" }).$type<Reason>(),
    consumedAt: integer("consumed_at"),
    consumedBy: text("consumed_by"),
    decisionId: text("decision_id"),
    callId: text("call_id"),
    outcome: text("outcome").$type<(typeof OUTCOMES)[number]>(),
    usage: text("usage", { mode: "json" }).$type<Usage>(),
  },
  (table) => [
    uniqueIndex("leases_request").on(table.requestKey).where(isNotNull(table.requestKey)),
    index("leases_unsettled").on(table.onceKey).where(sql.raw(UNSETTLED)),
    index("leases_unreported").on(table.consumedAt).where(sql.raw(UNREPORTED)),
  ],
);

export const onceKeys = sqliteTable("once_keys", {
  onceKey: text("once_key").primaryKey(),
  decisionId: text("decision_id").notNull(),
});

export type FactRow = typeof facts.$inferSelect;
export type FactEdgeRow = typeof factEdges.$inferSelect;
export type PinRow = typeof narrowPins.$inferSelect;
export type RevisionRow = typeof revisions.$inferSelect;
export type ContentRow = typeof contents.$inferSelect;
export type CauseRow = typeof causes.$inferSelect;
export type LeaseRow = typeof leases.$inferSelect;

/** The onceKeys that rules in shadow mode would have used up. They never deny, and are not exported. */
export const shadowOnceKeys = sqliteTable("shadow_once_keys", {
  digest: text("digest").primaryKey(),
  decisionId: text("decision_id").notNull(),
});
