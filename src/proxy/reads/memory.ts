import type { Json } from "#core/json.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { isObject } from "#core/pointer.ts";
import type { JsonObject } from "../links/packet.ts";

export interface Read {
  /** A tool, or `resources/read`. */
  name: string;
  args: JsonObject;
  /** The same for every read with this name and these arguments. */
  key: string;
  /** The request as the host sent it. */
  request: string;
  /** What the model takes the result to be. Undefined once that has been dropped for room. */
  value: Json | undefined;
}

/** Keeps reads across restarts. Each entry replaces the earlier ones with its key. */
export interface Journal {
  load(): Read[];
  append(read: Read): void;
  rewrite(reads: Read[]): void;
}

/** JSON with its keys in order. Unlike the canonical form, it takes any text that a server may send. */
export function stableJson(value: unknown): string {
  return JSON.stringify(value, (_, part: Json) =>
    isObject(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}

/** A journal is written afresh once it holds this many entries for each that counts. */
const JOURNAL_SLACK = 4;

/**
 * The reads that the model has made, oldest first. Past a limit the oldest loses its value. It stays
 * in the list, where it stops the next write that rests on it, until the model has been told.
 */
export class Memory {
  readonly #reads = new Map<string, Read>();
  /** The reads that have a value, oldest first, with its size. */
  readonly #sizes = new Map<Read, number>();
  #chars = 0;
  #appended = 0;

  constructor(
    private readonly most: number,
    private readonly journal: Journal | undefined,
    private readonly onDrop: (read: Read) => void,
  ) {
    for (const read of journal?.load() ?? []) this.#add(read);
    journal?.rewrite(this.all());
  }

  all(): Read[] {
    return [...this.#reads.values()];
  }

  /** Takes the place of an earlier read like it. A write that has arrived keeps the earlier one. */
  remember(made: Pick<Read, "name" | "args" | "request" | "value">): void {
    const read = { ...made, key: stableJson([made.name, made.args]) };
    // If the journal fails, the model gets an error, so the earlier read must stand.
    this.#save(read);
    this.#add(read);
  }

  /** For what the model has learnt from a write of its own. */
  revise(read: Read, value: Json): void {
    read.value = value;
    if (this.#reads.get(read.key) !== read) return;
    this.#weigh(read);
    this.#save(read);
  }

  /** Lets go of reads, such as dropped ones of which the model has been told. */
  dismiss(reads: Read[]): void {
    for (const read of reads) {
      if (this.#reads.get(read.key) === read) this.#reads.delete(read.key);
      this.#release(read);
    }
    if (reads.length > 0) this.journal?.rewrite(this.all());
  }

  #add(read: Read): void {
    const earlier = this.#reads.get(read.key);
    if (earlier) this.#release(earlier);
    this.#reads.delete(read.key);
    this.#reads.set(read.key, read);
    if (read.value !== undefined) this.#weigh(read);
    for (const oldest of this.#sizes.keys()) {
      if (this.#sizes.size <= this.most && this.#chars <= PROXY_LIMITS.rememberedChars) break;
      this.#release(oldest);
      this.#reads.set(oldest.key, { ...oldest, request: "", value: undefined });
      this.onDrop(oldest);
    }
    // Dropped reads are bounded too. Those that stay stand for the ones that go.
    for (const [key, oldest] of this.#reads) {
      if (this.#reads.size - this.#sizes.size <= PROXY_LIMITS.droppedReads) break;
      if (oldest.value === undefined) this.#reads.delete(key);
    }
  }

  #weigh(read: Read): void {
    const chars = JSON.stringify(read.value).length + read.request.length;
    this.#chars += chars - (this.#sizes.get(read) ?? 0);
    this.#sizes.set(read, chars);
  }

  #release(read: Read): void {
    this.#chars -= this.#sizes.get(read) ?? 0;
    this.#sizes.delete(read);
  }

  #save(read: Read): void {
    if (++this.#appended > JOURNAL_SLACK * this.#reads.size) {
      this.#appended = 0;
      this.journal?.rewrite(this.all());
    }
    this.journal?.append(read);
  }
}
