import { type SQL, sql } from "drizzle-orm";
import type { SQLiteUpdateSetSource } from "drizzle-orm/sqlite-core";
import { SERVICE } from "#core/access.ts";
import {
  afterMove,
  changeWasHeard,
  describeFact,
  type FactState,
  factStatus,
  LAPSED,
  MOVED,
  type Transition,
} from "#core/fact.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { Observation } from "#core/schemas/observation.ts";
import type { Job } from "#platform/object/host.ts";
import { nextId, saver, scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { queueIdleNotices } from "./holds/idle-notices.ts";
import { awaitHolders } from "./holds/settle.ts";
import { keepPastValue } from "./holds/values.ts";
import { factSelecter, renewedUntil, writeRenewal } from "./renewal.ts";
import { periodOf } from "./settings.ts";
import { facts } from "./tables.ts";

// No other file but renewal.ts writes the table of facts. Each write here takes a new stamp and
// notes who must hear of it, so a caller has only to `settle` once its transaction has ended.

export type Fact = typeof facts.$inferSelect;
type Extras = Partial<Pick<Fact, "value" | "anchor">>;

const selectByKey = factSelecter("where key = ?");
const saveFact = saver(facts);
export const allFacts = factSelecter("where dropped = 0 order by id");
export const factsAfter = factSelecter("where id > ? and dropped = 0 order by id limit ?");

export function findFact(context: SourceContext, key: string): Fact | undefined {
  return selectByKey(context, key).find(({ dropped }) => !dropped);
}

export const raisesGeneration = ({ kind }: Transition): boolean =>
  kind !== "unchanged" && kind !== "confirmed" && kind !== "suspect";

/** Stores what a rule made of a fact. If subscribers must hear of it, history gets an event too. */
export function storeFact(
  context: SourceContext,
  key: string,
  ruled: Transition,
  extras: Extras = {},
): Fact {
  const { now } = context;
  const [before] = selectByKey(context, key);
  const kept = before && !before.dropped ? before : undefined;
  const step = afterMove(kept, ruled);
  const blank = { value: null, anchor: null };
  const fact: Fact = {
    ...(kept ?? blank),
    ...step.fact,
    ...extras,
    id: before?.id ?? nextId(context, facts),
    key,
    stamp: kept && step.kind === "unchanged" ? kept.stamp : context.stamp(),
    dropped: false,
  };
  // Narrow pins are judged on the value, so it must never outlast the content that it was.
  if (kept && fact.digest !== kept.digest && extras.value === undefined) fact.value = null;
  if (!kept) fact.generation = Math.max(context.state.floor, before?.generation ?? 0) + 1;
  if (kept && JSON.stringify(fact) === JSON.stringify(kept)) return kept;
  writeRenewal(context);
  saveFact(context, fact);
  if (kept && fact.generation !== kept.generation) keepPastValue(context, kept, fact);

  if (before && !mustDeliver(before, fact, now)) return fact;
  if (before) announce(context, key);
  const { version, digest, generation, cause } = fact;
  const data = { key, version, digest, generation, status: factStatus(fact, now), cause };
  context.record(`fact.${step.kind}`, data);
  return fact;
}

/** As {@link storeFact} for many facts, in one statement. The caller records one event for them all. */
export function storeFacts(
  context: SourceContext,
  change: SQLiteUpdateSetSource<typeof facts>,
  where?: SQL,
): void {
  writeRenewal(context);
  // As in `afterMove`, a later doubt must not hide that a fact has moved.
  const doubts = change.state === "suspect" && typeof change.cause === "string";
  const cause = doubts ? sql`iif(cause = ${MOVED}, cause, ${change.cause})` : change.cause;
  context.db
    .update(facts)
    .set({ ...change, cause, stamp: context.stamp() })
    .where(where)
    .run();
  announce(context);
}

function announce(context: SourceContext, key?: string): void {
  awaitHolders(context, context.stamp(), key);
  queueIdleNotices(context, context.stamp(), key);
}

/**
 * Whether a write must reach the holders before it is settled. A longer deadline need not, since a
 * hold ends with the deadline that it was given.
 */
function mustDeliver(before: FactState, after: FactState, now: number): boolean {
  return (
    after.generation !== before.generation ||
    after.state !== before.state ||
    changeWasHeard(after) !== changeWasHeard(before) ||
    factStatus(after, now) !== factStatus(before, now) ||
    (after.state === "current" && (after.doubtAt ?? Infinity) < (before.doubtAt ?? Infinity))
  );
}

/**
 * Erases the oldest fact that has no subscriber and was not written in this transaction, other
 * than `keptKey`. Returns whether there was one.
 */
export function evictFact(context: SourceContext, keptKey: string): boolean {
  writeRenewal(context);
  const generation = scalar(
    context,
    `delete from facts where id = (
       select min(id) from facts where key != ? and dropped = 0 and stamp < ?
       and not exists (select 1 from subscriptions where key = facts.key)
     ) returning generation`,
    keptKey,
    context.stamp(),
  );
  if (generation !== null) context.save({ floor: Math.max(context.state.floor, generation) });
  return generation !== null;
}

export function describe(context: SourceContext, fact: Fact): Observation {
  return {
    ...describeFact(fact.key, fact, context.now),
    source: context.name,
    incarnation: context.state.incarnation,
    value: fact.value === null ? undefined : JSON.parse(fact.value),
  };
}

/** Answers a read from what is stored. */
export function describeStored(context: SourceContext, keys: string[]): Observation[] {
  context.tick();
  let chars = 0;
  return keys.map((key) => {
    const fact = findFact(context, key);
    if (!fact) {
      throw new Refusal(
        "fact_not_found",
        `${context.name} has no fact ${quote(key)}. Observe it first.`,
      );
    }
    chars += fact.value?.length ?? 0;
    if (chars <= SOURCE_LIMITS.answerChars) return describe(context, fact);
    throw invalidField("keys", "their values are too large for one answer: read fewer at a time");
  });
}

const WITH_DEADLINE = "where state = 'current' and doubt_at is not null";
const selectLapsed = factSelecter(`${WITH_DEADLINE} and doubt_at <= ? limit ${LIMITS.batchItems}`);

/** Puts a lapse into history and notifications. The fact is suspect from its deadline regardless. */
export const lapseJob: Job<SourceContext> = {
  name: "lapse",
  dueAt: (context) =>
    renewedUntil(context) ?? scalar(context, `select min(doubt_at) from facts ${WITH_DEADLINE}`),
  run(context) {
    context.transact(SERVICE, () => {
      writeRenewal(context);
      const polled = periodOf(context.state) !== undefined;
      const reason = context.state.watch.lastCheck?.reason;
      const last = reason ? ` The last one failed: ${reason}.` : "";
      const cause = polled ? `No check succeeded within the source's maximum age.${last}` : LAPSED;
      for (const fact of selectLapsed(context, context.now)) {
        storeFact(context, fact.key, {
          kind: "suspect",
          fact: { ...fact, state: "suspect", cause },
        });
      }
      // Cron may have lost the source, as it does when D1 is restored.
      if (polled) context.save({ enlisted: false });
    });
  },
};

/** Erases the facts of earlier incarnations once nobody is left to be told of them. */
export const sweepJob: Job<SourceContext> = {
  name: "sweep",
  dueAt: (context) =>
    scalar(
      context,
      `select 0 from facts where dropped = 1
       and not exists (select 1 from debts) and not exists (select 1 from sweeps) limit 1`,
    ),
  run(context) {
    context.transact(SERVICE, () => {
      const batch = `select key from facts where dropped = 1 order by id limit ${LIMITS.batchItems}`;
      context.sql.exec(`delete from subscriptions where key in (${batch})`);
      context.sql.exec(`delete from facts where key in (${batch})`);
      context.sql.exec(
        "delete from subscribers where lineage not in (select lineage from subscriptions)",
      );
    });
  },
};
