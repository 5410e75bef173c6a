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

/** The values that a lineage lacks of one fact. */
export interface WantedValues {
  key: string;
  generations: number[];
  /** The current value is wanted too, if the fact is past this generation. */
  after?: number;
}

/** One generation of a source's fact, with its value. */
export interface SentValue {
  key: string;
  generation: number;
  version: string;
  digest: string;
  /** JSON text. Null if the source has no value for it, and then the version and digest may be empty. */
  value: string | null;
}

export interface HoldRequest {
  lineage: string;
  keys: string[];
  /** Those of the keys that narrow pins rest on. Their deliveries carry values too. */
  narrowed?: WantedValues[] | undefined;
}

export interface HoldAnswer {
  incarnation: string;
  /** The source's clock when it answered. */
  now: number;
  /** How long the lineage may rely on the copies. The source honours it for the margin longer. */
  holdMs: number;
  /** One for each key that the source knows. A fact that has lapsed is sent as `suspect`. */
  copies: Copy[];
  /** For narrowed keys, as many as fit. A source from before narrow pins sends none. */
  values?: SentValue[] | undefined;
}

export interface Delivery {
  source: string;
  incarnation: string;
  copies: Copy[];
  values?: SentValue[] | undefined;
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
