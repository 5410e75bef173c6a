import type { Link } from "#core/chain.ts";
import { canonicalJson, digestCanonical } from "#core/digest.ts";
import { LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { OutboxStatus } from "#core/schemas/lineage.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { type Stream, streamName } from "../history/store.ts";
import { remembered } from "./remembered.ts";
import { inserter, type Sql, scalar, selecter } from "./statements.ts";
import { outbox, stream } from "./tables.ts";

/** What an event can be looked up by in D1. Each costs one more row written. */
export interface EventIndex {
  subject?: string | undefined;
  reference?: string | null | undefined;
}

/** The part of an object's context that its chain needs. */
interface ChainOwner extends Stream {
  sql: Sql;
  memory: object;
  now: number;
  actor: HistoryEvent["actor"];
  shipFailure: string | undefined;
}

const selectStream = selecter(stream, "");
const selectLast = selecter(outbox, "order by id desc limit 1");
const insertEvent = inserter(outbox);

/** The end of the chain. It is read off the outbox, so an event costs one row and no more. */
export const chainHead = remembered((context: ChainOwner) => {
  const [row] = selectStream(context);
  if (!row) throw new Error("The store has lost its stream row.");
  const [last] = selectLast(context);
  return {
    name: row.name,
    shippedSeq: row.shippedSeq,
    shippedHash: row.shippedHash,
    seq: last?.seq ?? row.shippedSeq,
    hash: last?.hash ?? row.shippedHash,
    at: Math.max(last?.at ?? 0, row.clock),
  };
});

/** Gives an event its place after `previous`, and its hash. */
export function seal(event: Omit<HistoryEvent, "seq" | "prevHash" | "hash">, previous: Link) {
  const placed = { ...event, seq: previous.seq + 1, prevHash: previous.hash };
  const body = canonicalJson(placed);
  return { event: { ...placed, hash: digestCanonical("event", body) }, body };
}

export function appendEvent(
  context: ChainOwner,
  type: string,
  data: Record<string, unknown>,
  { subject, reference }: EventIndex,
): HistoryEvent {
  const head = chainHead(context);
  const { now, actor } = context;
  const { event, body } = seal(
    { stream: streamName(context), type, at: timestamp(now), actor, data },
    head,
  );
  const { seq, hash } = event;
  insertEvent(context, { seq, type, at: now, subject, reference, hash, body });
  Object.assign(head, { seq, hash, at: now });
  return event;
}

export function pendingEvents(context: ChainOwner): number {
  const { seq, shippedSeq } = chainHead(context);
  return seq - shippedSeq;
}

export function outboxStatus(context: ChainOwner): OutboxStatus {
  return {
    seq: chainHead(context).seq,
    pending: pendingEvents(context),
    oldestAt: optionalTimestamp(scalar(context, "select at from outbox order by id limit 1")),
    failure: pendingEvents(context) > 0 ? context.shipFailure : undefined,
  };
}

/** Call before a write that adds work. Invalidations never call it: they must always be taken. */
export function requireOutboxRoom(context: ChainOwner): void {
  if (pendingEvents(context) < LIMITS.outboxEvents) return;
  throw new Refusal(
    "history_backlog",
    `${context.name} has reached the limit of ${LIMITS.outboxEvents} events waiting for D1, ` +
      `and takes no new work until D1 does. Changes to existing facts are still taken. ${context.shipFailure ?? ""}`.trimEnd(),
  );
}
