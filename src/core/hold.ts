import type { FactState } from "./fact.ts";

/** How far apart two objects' clocks may be, or drift during one hold, without harm. */
export const HOLD_MARGIN_MS = 1000;
/** Keys in one request for a hold. */
export const HOLD_KEYS = 1000;

/** A source's fact as a lineage keeps it. `doubtAt` is on the source's clock. */
export interface Copy extends FactState {
  key: string;
  /** The number of the source's transaction that last wrote this fact. A renewal raises it too. */
  stamp: number;
}

export interface HoldRequest {
  lineage: string;
  keys: string[];
}

export interface HoldAnswer {
  incarnation: string;
  /** The source's clock when it answered. */
  now: number;
  /** How long the lineage may rely on the copies. The source honours it for the margin longer. */
  holdMs: number;
  /** One for each key that the source knows. A fact that has lapsed is sent as `suspect`. */
  copies: Copy[];
}

export interface Delivery {
  source: string;
  incarnation: string;
  copies: Copy[];
}

export interface DeliveryAnswer {
  /** False if the lineage could not store the change, so the source must wait for the hold to run out. */
  confirmed: boolean;
  /** False if nothing live in the lineage rests on the source. */
  subscribed: boolean;
}

/** Whether a copy replaces the one known. A lapse keeps the stamp, so at an equal stamp suspicion wins. */
export function isNewer(copy: Copy, known: { stamp: number; state: FactState["state"] }): boolean {
  if (copy.stamp !== known.stamp) return copy.stamp > known.stamp;
  return copy.state === "suspect" && known.state === "current";
}

/**
 * When a hold on one key ends, on the lineage's clock. It is timed from before the request left,
 * and ends with the copy's validity, because neither a lapse nor a renewal is delivered.
 */
export function holdEnd(askedAt: number, answer: HoldAnswer, copy: Copy): number {
  const validMs =
    copy.state === "current" && copy.doubtAt !== null ? copy.doubtAt - answer.now : Infinity;
  return askedAt + Math.min(answer.holdMs, validMs);
}

/** A delivery may have been under way for any time, so its deadline is trusted only to the margin. */
export function holdEndAfterDelivery(end: number, copy: Copy): number {
  return copy.state === "current" && copy.doubtAt !== null
    ? Math.min(end, copy.doubtAt - HOLD_MARGIN_MS)
    : end;
}
