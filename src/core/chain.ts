import { digest } from "./digest.ts";
import type { HistoryEvent } from "./schemas/history.ts";

/** A place in a chain: the last event before whatever comes next. */
export interface Link {
  seq: number;
  hash: string;
}

export const CHAIN_START: Link = { seq: 0, hash: `sha256:${"0".repeat(64)}` };

export type ChainVerdict = { ok: true; head: Link } | { ok: false; seq: number; detail: string };

/**
 * Checks that each event has the hash it claims and follows the one before.
 *
 * @param after The event before the first one given. Leave it out for a whole history.
 * @example verifyChain(events).ok
 */
export function verifyChain(
  events: Iterable<HistoryEvent>,
  after: Link = CHAIN_START,
): ChainVerdict {
  let head = after;
  for (const { hash, ...body } of events) {
    const seq = head.seq + 1;
    const broken = (why: string): ChainVerdict => ({
      ok: false,
      seq,
      detail: `Event ${seq} ${why}.`,
    });
    if (body.seq !== seq) return broken(`is missing: event ${body.seq} stands in its place`);
    if (body.prevHash !== head.hash) return broken("does not follow the event before it");
    if (digest("event", body) !== hash) return broken("does not match its hash");
    head = { seq, hash };
  }
  return { ok: true, head };
}
