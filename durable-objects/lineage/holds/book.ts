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
}

interface Entry {
  /** Null if the source has no such key. */
  copy: Copy | null;
  until: number;
}

interface Page {
  incarnation?: string;
  entries: Map<string, Entry>;
  /** While a request is out: what was delivered meanwhile, which its answer may not know. */
  request?: { done: Promise<void>; overtakers: Delivery[] };
  failure?: { cause: string; missing: boolean };
}

/** The lineage's holds. Memory only: after a restart there are none, and it asks again. */
export class HoldBook {
  readonly #pages = new Map<string, Page>();

  covers({ source, key }: Need, now: number): boolean {
    const entry = this.#pages.get(source)?.entries.get(key);
    return entry !== undefined && entry.copy !== null && now < entry.until;
  }

  lacking(needs: Need[], now: number): Need[] {
    return needs.filter((need) => !this.covers(need, now));
  }

  /** Whether the caller has seen something that the held copy has not. */
  isBehind({ source, key, atLeast }: Need): boolean {
    if (!atLeast) return false;
    const page = this.#pages.get(source);
    const generation = page?.entries.get(key)?.copy?.generation ?? 0;
    return (
      generation < atLeast.generation ||
      (atLeast.incarnation ?? page?.incarnation) !== page?.incarnation
    );
  }

  held(need: Need, now: number): { copy: Copy; incarnation: string } | undefined {
    const page = this.#pages.get(need.source);
    const copy = page?.entries.get(need.key)?.copy;
    return copy && page.incarnation && this.covers(need, now)
      ? { copy, incarnation: page.incarnation }
      : undefined;
  }

  /** Whether the source last said that it, or this key, does not exist. */
  isUnknown({ source, key }: Need): boolean {
    const page = this.#pages.get(source);
    return page?.failure ? page.failure.missing : page?.entries.get(key)?.copy === null;
  }

  /** Whether the last request to the source brought no hold. */
  hasFailed(source: string): boolean {
    return this.#pages.get(source)?.failure !== undefined;
  }

  whyLacking(source: string): string {
    return this.#pages.get(source)?.failure?.cause ?? "Its source gave no hold on it.";
  }

  /** Whether a hold is in force or being asked for, so that the subscription must stay. */
  isInUse(source: string, now: number): boolean {
    const page = this.#pages.get(source);
    return (
      page !== undefined &&
      (page.request !== undefined || [...page.entries.values()].some((entry) => now < entry.until))
    );
  }

  pending(source: string): Promise<void> | undefined {
    return this.#pages.get(source)?.request?.done;
  }

  /** One request to a source at a time, so that answers arrive in the order they were given. */
  request(source: string, now: number, ask: () => Promise<void>): Promise<void> {
    const page = this.#page(source);
    for (const [key, entry] of page.entries) if (entry.until <= now) page.entries.delete(key);
    const done = ask().finally(() => {
      page.request = undefined;
      if (page.entries.size === 0 && page.failure?.missing && this.#pages.size > KEPT_FAILURES)
        this.#pages.delete(source);
    });
    page.request = { done, overtakers: [] };
    return done;
  }

  /** False if another incarnation spoke while the answer was on its way: either might be the current one. */
  accepts(source: string, answer: HoldAnswer): boolean {
    return this.#overtakers(source).every(
      (delivery) => delivery.incarnation === answer.incarnation,
    );
  }

  /** The answer's copies, each replaced by a newer one if a delivery has overtaken it. */
  newest(source: string, answer: HoldAnswer): Copy[] {
    const copies = new Map(answer.copies.map((copy) => [copy.key, copy]));
    for (const copy of this.#overtakers(source).flatMap((delivery) => delivery.copies)) {
      const answered = copies.get(copy.key);
      if (answered && isNewer(copy, answered)) copies.set(copy.key, copy);
    }
    return [...copies.values()];
  }

  /** Call once the answer's copies are stored. A hold covers only the keys that its answer named. */
  grant(source: string, keys: string[], askedAt: number, answer: HoldAnswer): void {
    const page = this.#page(source);
    if (page.incarnation !== answer.incarnation) page.entries.clear();
    page.incarnation = answer.incarnation;
    page.failure = undefined;
    for (const key of keys) page.entries.set(key, { copy: null, until: askedAt + answer.holdMs });
    for (const copy of answer.copies)
      page.entries.set(copy.key, { copy, until: holdEnd(askedAt, answer, copy) });
    for (const delivery of this.#overtakers(source)) advance(page, delivery);
  }

  refuse(source: string, cause: string, missing: boolean): void {
    const page = this.#page(source);
    page.failure = { cause, missing };
    if (missing) page.entries.clear();
  }

  /** Gives up holds on copies that a caller has seen beyond, when no newer ones could be had. */
  release(source: string, keys: string[]): void {
    for (const key of keys) this.#pages.get(source)?.entries.delete(key);
  }

  /** Call before a delivery is confirmed. */
  hear(delivery: Delivery): void {
    const page = this.#pages.get(delivery.source);
    if (!page) return;
    page.request?.overtakers.push(delivery);
    if (page.incarnation === delivery.incarnation) advance(page, delivery);
    else page.entries.clear();
  }

  /** Ends every hold, for when the stored copies can no longer be taken to match them. */
  clear(): void {
    for (const page of this.#pages.values()) page.entries.clear();
  }

  #overtakers(source: string): Delivery[] {
    return this.#pages.get(source)?.request?.overtakers ?? [];
  }

  #page(source: string): Page {
    const page = this.#pages.get(source) ?? { entries: new Map() };
    this.#pages.set(source, page);
    return page;
  }
}

/** Mistyped source names must not fill memory. */
const KEPT_FAILURES = 1000;

function advance(page: Page, delivery: Delivery): void {
  for (const copy of delivery.copies) {
    const entry = page.entries.get(copy.key);
    if (!entry?.copy || !isNewer(copy, entry.copy)) continue;
    page.entries.set(copy.key, { copy, until: holdEndAfterDelivery(entry.until, copy) });
  }
}
