import { CHAIN_START, type Link, verifyChain } from "#core/chain.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { type StoredEvent, toEvent } from "../history/store.ts";
import type { ObjectContext } from "./context.ts";
import { chainHead } from "./outbox.ts";

const PAGE_EVENTS = 1000;
const PAGES_PER_STEP = 5;

export interface ChainStep {
  problem?: string;
  /** The last event checked. */
  seq: number;
  more: boolean;
}

/** Checks D1's chain from an event on, up to the last one that the object knows it has shipped. */
export async function checkChain(context: ObjectContext, after: number): Promise<ChainStep> {
  const { shippedSeq, shippedHash } = chainHead(context);
  if (after >= shippedSeq) return { seq: after, more: false };
  const { history } = context.ports;
  let head: Link = CHAIN_START;
  if (after > 0) {
    const { events, checkpoint } = await history.read(context, after - 1, 1);
    head = checkpoint ?? { seq: after, hash: events[0]?.hash ?? "" };
  }
  const failed = (problem: string): ChainStep => ({ problem, seq: head.seq, more: false });
  for (let page = 0; page < PAGES_PER_STEP && head.seq < shippedSeq; page++) {
    const { events, checkpoint } = await history.read(
      context,
      head.seq,
      Math.min(PAGE_EVENTS, shippedSeq - head.seq),
    );
    if (checkpoint) {
      head = checkpoint;
      continue;
    }
    if (events.length === 0) return failed(`D1 lacks events ${head.seq + 1} to ${shippedSeq}.`);
    const verdict = verifyChain(events.map(readable), head);
    if (!verdict.ok) return failed(verdict.detail);
    head = verdict.head;
  }
  if (head.seq === shippedSeq && head.hash !== shippedHash) {
    return failed(`Event ${shippedSeq} in D1 is not the one that was shipped.`);
  }
  return { seq: head.seq, more: head.seq < shippedSeq };
}

/** A body that is no longer JSON fails its hash like any other altered one. */
function readable(stored: StoredEvent): HistoryEvent {
  try {
    return toEvent(stored);
  } catch {
    return toEvent({ hash: stored.hash, body: JSON.stringify({ seq: stored.seq }) });
  }
}
