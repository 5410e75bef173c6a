import type { SentValue } from "#core/hold.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { factId } from "#core/revision.ts";

/** Long enough for the request that asked for them. A source may be given a value that it lacked. */
const KEPT_MS = 10_000;
const KEPT_CHARS = 4 * NARROWING_LIMITS.sentValueBytes;
const CHARS_PER_ENTRY = 256;

interface Sent {
  incarnation: string;
  until: number;
  chars: number;
  values: Map<number, SentValue>;
}

/**
 * The values that sources have just sent, in memory. They wait here for a row, which a fact gets only
 * once it is pinned. A generation's value never changes, so their order does not matter.
 */
export class SentValues {
  readonly #facts = new Map<string, Sent>();
  #chars = 0;

  take(source: string, incarnation: string, values: SentValue[] = [], now: number): void {
    for (const value of values) {
      const name = factId({ source, key: value.key });
      const earlier = this.of({ source, key: value.key }, now);
      if (earlier?.incarnation !== incarnation) this.#drop(name);
      const sent = this.#facts.get(name) ?? {
        incarnation,
        until: now + KEPT_MS,
        chars: 0,
        values: new Map(),
      };
      const chars = CHARS_PER_ENTRY + (value.value?.length ?? 0);
      sent.values.set(value.generation, value);
      sent.chars += chars;
      this.#chars += chars;
      this.#facts.set(name, sent);
    }
    for (const [name, { until }] of this.#facts) {
      if (this.#chars <= KEPT_CHARS && now < until) break;
      this.#drop(name);
    }
  }

  of(fact: { source: string; key: string }, now: number): Sent | undefined {
    const sent = this.#facts.get(factId(fact));
    return sent && now < sent.until ? sent : undefined;
  }

  #drop(name: string): void {
    this.#chars -= this.#facts.get(name)?.chars ?? 0;
    this.#facts.delete(name);
  }
}
