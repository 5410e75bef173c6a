import {
  type Copy,
  type Delivery,
  type HoldAnswer,
  holdEnd,
  holdEndAfterDelivery,
  isNewer,
} from "#core/hold.ts";

/** A source's fact that an answer rests on. */
export interface Need {
  source: string;
  key: string;
  /** What a caller says it has read. A copy behind this is refreshed. */
  atLeast?: { generation: number; incarnation?: string | undefined };
  /** Whether a narrow pin rests on it, which needs its values. */
  narrowed?: boolean;
  /** A narrow pin is about to be judged on this generation and every later one. */
  valuesFrom?: number;
}

interface Entry {
  /** Null if the source has no such key. */
  copy: Copy | null;
  until: number;
}

interface SourceHolds {
  incarnation?: string;
  entries: Map<string, Entry>;
  /** While a request is out: what was delivered meanwhile, which its answer may not know. */
  request?: { done: Promise<void>; deliveredMeanwhile: Delivery[]; cleared?: true };
  failure?: { cause: string; missing: boolean };
}

/**
 * The lineage's holds. A hold is a source's promise that, for a short time, no change to a fact
 * settles before this lineage has confirmed it. They are kept in memory only, so after a restart
 * the lineage asks again.
 */
export class HoldBook {
  readonly #sources = new Map<string, SourceHolds>();

  covers({ source, key }: Need, now: number): boolean {
    const entry = this.#sources.get(source)?.entries.get(key);
    return entry !== undefined && entry.copy !== null && now < entry.until;
  }

  lacking(needs: Need[], now: number): Need[] {
    return needs.filter((need) => !this.covers(need, now));
  }

  /** Whether the caller has seen something that the held copy has not. */
  isBehind({ source, key, atLeast }: Need): boolean {
    if (!atLeast) return false;
    const held = this.#sources.get(source);
    const generation = held?.entries.get(key)?.copy?.generation ?? 0;
    return (
      generation < atLeast.generation ||
      (atLeast.incarnation ?? held?.incarnation) !== held?.incarnation
    );
  }

  held(need: Need, now: number): { copy: Copy; incarnation: string } | undefined {
    const held = this.#sources.get(need.source);
    const copy = held?.entries.get(need.key)?.copy;
    return copy && held.incarnation && this.covers(need, now)
      ? { copy, incarnation: held.incarnation }
      : undefined;
  }

  /** Whether the source last said that it, or this key, does not exist. */
  isUnknown({ source, key }: Need): boolean {
    const held = this.#sources.get(source);
    return held?.failure ? held.failure.missing : held?.entries.get(key)?.copy === null;
  }

  /** Whether the last request to the source brought no hold. */
  hasFailed(source: string): boolean {
    return this.#sources.get(source)?.failure !== undefined;
  }

  whyLacking(source: string): string {
    return this.#sources.get(source)?.failure?.cause ?? "Its source gave no hold on it.";
  }

  /** Whether a hold is in force or being asked for, so that the subscription must stay. */
  isInUse(source: string, now: number): boolean {
    const held = this.#sources.get(source);
    return (
      held !== undefined &&
      (held.request !== undefined || [...held.entries.values()].some((entry) => now < entry.until))
    );
  }

  pending(source: string): Promise<void> | undefined {
    return this.#sources.get(source)?.request?.done;
  }

  /** One request to a source at a time, so that answers arrive in the order they were given. */
  request(source: string, now: number, ask: () => Promise<void>): Promise<void> {
    const held = this.#holdsOn(source);
    for (const [key, entry] of held.entries) if (entry.until <= now) held.entries.delete(key);
    const done = ask().finally(() => {
      held.request = undefined;
      if (held.entries.size === 0 && held.failure?.missing && this.#sources.size > KEPT_FAILURES)
        this.#sources.delete(source);
    });
    held.request = { done, deliveredMeanwhile: [] };
    return done;
  }

  /**
   * False if, while the answer was on its way, the holds were cleared or another incarnation made a
   * delivery. Either incarnation might be the current one.
   */
  accepts(source: string, answer: HoldAnswer): boolean {
    if (this.#sources.get(source)?.request?.cleared) return false;
    return this.#deliveredMeanwhile(source).every(
      (delivery) => delivery.incarnation === answer.incarnation,
    );
  }

  /** The answer's copies, each replaced by a newer one if a delivery has overtaken it. */
  newest(source: string, answer: HoldAnswer): Copy[] {
    const copies = new Map(answer.copies.map((copy) => [copy.key, copy]));
    for (const copy of this.#deliveredMeanwhile(source).flatMap((delivery) => delivery.copies)) {
      const answered = copies.get(copy.key);
      if (answered && isNewer(copy, answered)) copies.set(copy.key, copy);
    }
    return [...copies.values()];
  }

  /** Call once the answer's copies are stored. A hold covers only the keys that its answer named. */
  grant(source: string, keys: string[], askedAt: number, answer: HoldAnswer): void {
    const held = this.#holdsOn(source);
    // Storing them reads the clock, which may have gone back since the answer was accepted.
    if (held.request?.cleared) return;
    if (held.incarnation !== answer.incarnation) held.entries.clear();
    held.incarnation = answer.incarnation;
    held.failure = undefined;
    for (const key of keys) held.entries.set(key, { copy: null, until: askedAt + answer.holdMs });
    for (const copy of answer.copies)
      held.entries.set(copy.key, { copy, until: holdEnd(askedAt, answer, copy) });
    for (const delivery of this.#deliveredMeanwhile(source)) advance(held, delivery);
  }

  refuse(source: string, cause: string, missing: boolean): void {
    const held = this.#holdsOn(source);
    held.failure = { cause, missing };
    if (missing) held.entries.clear();
  }

  /** Gives up the holds on copies that may be out of date, when no newer ones could be had. */
  release(source: string, keys: string[]): void {
    for (const key of keys) this.#sources.get(source)?.entries.delete(key);
  }

  /** Call before a delivery is confirmed. */
  noteDelivery(delivery: Delivery): void {
    const held = this.#sources.get(delivery.source);
    if (!held) return;
    held.request?.deliveredMeanwhile.push(delivery);
    if (held.incarnation === delivery.incarnation) advance(held, delivery);
    else held.entries.clear();
  }

  /** Ends every hold, even one that is being asked for, when its copies or its time cannot be trusted. */
  clear(): void {
    for (const held of this.#sources.values()) {
      held.entries.clear();
      if (held.request) held.request.cleared = true;
    }
  }

  #deliveredMeanwhile(source: string): Delivery[] {
    return this.#sources.get(source)?.request?.deliveredMeanwhile ?? [];
  }

  #holdsOn(source: string): SourceHolds {
    const held = this.#sources.get(source) ?? { entries: new Map() };
    this.#sources.set(source, held);
    return held;
  }
}

/** Mistyped source names must not fill memory. */
const KEPT_FAILURES = 1000;

function advance(held: SourceHolds, delivery: Delivery): void {
  for (const copy of delivery.copies) {
    const entry = held.entries.get(copy.key);
    if (!entry?.copy || !isNewer(copy, entry.copy)) continue;
    held.entries.set(copy.key, { copy, until: holdEndAfterDelivery(entry.until, copy) });
  }
}
