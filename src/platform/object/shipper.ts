import { SERVICE } from "#core/access.ts";
import type { Link } from "#core/chain.ts";
import { Refusal } from "#core/problem.ts";
import { type Listing, type StoredEvent, toEvent } from "../history/store.ts";
import type { ObjectContext } from "./context.ts";
import { Lister } from "./lister.ts";
import { chainHead, pendingEvents, seal } from "./outbox.ts";
import { scalar, selecter } from "./statements.ts";
import { outbox } from "./tables.ts";

const BATCH_EVENTS = 500;
/** Escaped and in UTF-8 this stays under D1's 2 MB for one value. */
const BATCH_CHARS = 500_000;
/** A batch takes up to six queries, and placing a stream a few. The Free plan gives an invocation 50. */
const BATCHES_PER_RUN = 7;

const selectRange = selecter(outbox, "where id > ? and id <= ? order by id");
const selectBySeq = selecter(outbox, "where seq = ? limit 1");

/** How an object's chain and D1's were found to differ. */
export interface Divergence {
  /** The last event that the object knew D1 to have. */
  shipped: Link;
  found: Link;
}

export interface ShipperHooks {
  /** Runs before each try to ship these events. If it fails, they stay in the outbox. */
  beforeShipping?(events: StoredEvent[]): Promise<void>;
  /** The object's line in the directory, or null if it has been deleted. */
  listing(): Listing | null;
  /** Runs in the transaction that moves the waiting events to the end of D1's chain. */
  onDiverged(divergence: Divergence): void;
}

/** Moves events from the outbox to D1. Safe to repeat, and to interrupt anywhere. */
export class Shipper {
  readonly lister: Lister;
  #running: Promise<void> | undefined;

  constructor(
    private readonly context: ObjectContext,
    private readonly hooks: ShipperHooks,
  ) {
    this.lister = new Lister(context, hooks.listing);
  }

  /** Ships what is waiting now, up to one run's worth. Rejects if D1 fails. */
  async ship(): Promise<void> {
    const wanted = chainHead(this.context).seq;
    for (let batch = 0; batch < BATCHES_PER_RUN; batch++) {
      if (pendingEvents(this.context) === 0 || chainHead(this.context).shippedSeq >= wanted) return;
      await this.#alone(() => this.#shipBatch());
    }
  }

  /** Asks D1 where the chain stands, to find a divergence without waiting for the next event. */
  compare(): Promise<void> {
    return this.#alone(() => this.#align());
  }

  /** Starts `work`, or joins what is under way: two trips to D1 at once would misread each other. */
  #alone(work: () => Promise<void>): Promise<void> {
    this.#running ??= this.#noting(work).finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }

  async #noting(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.context.shipFailure = undefined;
    } catch (error) {
      if (error instanceof Refusal) this.context.shipFailure = error.message;
      throw error;
    }
  }

  async #align(): Promise<void> {
    const isNew = chainHead(this.context).shippedSeq === 0;
    const found = await this.context.ports.history.head(this.context, isNew);
    this.context.upkeep(() => this.#alignWith(found));
  }

  async #shipBatch(): Promise<void> {
    const { context } = this;
    const { history } = context.ports;
    // The last batch may have landed without its answer.
    await this.#align();

    const events = nextBatch(context, 0);
    const last = events.at(-1);
    if (!last) return;
    await this.hooks.beforeShipping?.(events);
    await this.lister.sendWith(events.length, (listing) =>
      history.append(context, events, listing),
    );
    context.upkeep(() => drop(context, last));
  }

  /** Drops the events that D1 turns out to have. If its chain is not ours, that is a divergence. */
  #alignWith(found: Link): void {
    const { context } = this;
    const { shippedSeq, shippedHash } = chainHead(context);
    if (found.seq === shippedSeq && found.hash === shippedHash) return;
    const [own] = selectBySeq(context, found.seq);
    if (own?.hash === found.hash) {
      drop(context, { ...found, id: own.id });
      return;
    }
    rechain(context, found);
    this.lister.forget();
    const divergence = { shipped: { seq: shippedSeq, hash: shippedHash }, found };
    context.record("history.diverged", { ...divergence });
    this.hooks.onDiverged(divergence);
  }
}

function nextBatch(context: ObjectContext, afterId: number) {
  let lastId = afterId;
  let chars = 0;
  const sizes = context.sql.exec<{ id: number; chars: number }>(
    "select id, length(body) + coalesce(length(reference), 0) + 200 as chars from outbox where id > ? order by id limit ?",
    afterId,
    BATCH_EVENTS,
  );
  for (const size of sizes.toArray()) {
    chars += size.chars;
    if (lastId > afterId && chars > BATCH_CHARS) break;
    lastId = size.id;
  }
  return selectRange(context, afterId, lastId);
}

function drop(context: ObjectContext, upTo: Link & { id: number }): void {
  const usedAt = scalar(
    context,
    "select at from outbox where id <= ? and body ->> '$.actor.id' != ? order by id desc limit 1",
    upTo.id,
    SERVICE.id,
  );
  context.sql.exec("delete from outbox where id <= ?", upTo.id);
  markShipped(context, upTo, usedAt);
}

function markShipped(
  context: ObjectContext,
  { seq, hash }: Link,
  usedAt: number | null = null,
): void {
  context.sql.exec(
    `update stream set shipped_seq = ?1, shipped_hash = ?2, clock = ?3,
     used_at = coalesce(max(min(?4, ?3), coalesce(used_at, 0)), used_at)`,
    seq,
    hash,
    context.now,
    usedAt,
  );
  Object.assign(chainHead(context), { shippedSeq: seq, shippedHash: hash });
}

/** Neither side's events may be lost, so the waiting ones are sealed again after D1's last. */
function rechain(context: ObjectContext, after: Link): void {
  markShipped(context, after);
  let previous = after;
  for (
    let rows = nextBatch(context, 0);
    rows.length > 0;
    rows = nextBatch(context, rows.at(-1)?.id ?? 0)
  ) {
    for (const row of rows) {
      const { hash: _, ...unsealed } = toEvent(row);
      const { event, body } = seal(unsealed, previous);
      previous = { seq: event.seq, hash: event.hash };
      const text = "update outbox set seq = ?, hash = ?, body = ? where id = ?";
      context.sql.exec(text, event.seq, event.hash, body, row.id);
    }
  }
  Object.assign(chainHead(context), previous);
}
