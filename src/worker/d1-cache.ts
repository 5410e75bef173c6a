import { SERVICE_LIMITS } from "#core/limits.ts";
import { type Env, numberSetting } from "#platform/env.ts";

/** No request uses an older value while D1 answers. With the time of a read, that is under 30 s. */
const FRESH_MS = 20_000;
/** From this age a value is read again behind a request, so that under steady use none waits. */
const REFRESH_MS = 15_000;
const READ_TIMEOUT_MS = 3000;
/** While D1 is down, it is asked only this often, so that few decisions wait for it. */
const RETRY_MS = 5000;

/** The request on whose behalf D1 is read. */
export interface Asker {
  env: Env;
  execution: Pick<ExecutionContext, "waitUntil">;
}

interface Entry<Value> {
  value: Value;
  /** When the read that gave the value began. */
  readAt: number;
  refreshAt: number;
  usableUntil: number;
}

type Read<Value> = (timeoutMs: number) => Promise<Value>;

/**
 * What this isolate has read from D1, kept so that decisions do not wait for it. A change is seen
 * within 30 s. While D1 is down, a value is used until its grace ends, and after that `get` throws.
 * A read that gives `undefined` is not kept.
 */
export class D1Cache<Value> {
  readonly #entries = new Map<string, Entry<Value>>();
  /** Counts this isolate's changes. A read that ran during one may be outdated, and is not kept. */
  #changes = 0;

  constructor(private readonly capacity: number) {}

  async get({ env, execution }: Asker, key: string, read: Read<Value>): Promise<Value> {
    const now = Date.now();
    const seen = this.#entries.get(key);
    if (seen && now >= seen.readAt && now < seen.usableUntil) {
      if (now >= seen.refreshAt) {
        seen.refreshAt = Infinity;
        // If this fails, the first request after `usableUntil` reads for itself.
        execution.waitUntil(this.#read(key, read).catch(() => {}));
      }
      return seen.value;
    }
    try {
      return await this.#read(key, read);
    } catch (error) {
      // Looked up again, since a change during the read takes the grace away.
      const kept = this.#entries.get(key);
      if (!kept) throw error;
      const graceEnd =
        kept.readAt + numberSetting(env, "STILLHOLDS_KEY_GRACE_MS", SERVICE_LIMITS.graceMs);
      if (now >= graceEnd) throw error;
      kept.refreshAt = Infinity;
      kept.usableUntil = Math.min(Date.now() + RETRY_MS, graceEnd);
      return kept.value;
    }
  }

  /** Call it after a change, so that the change is in force at once in this isolate. */
  forget(key: string): void {
    this.#changes++;
    this.#entries.delete(key);
  }

  async #read(key: string, read: Read<Value>): Promise<Value> {
    const readAt = Date.now();
    const changesBefore = this.#changes;
    const value = await read(READ_TIMEOUT_MS);
    this.#entries.delete(key);
    if (value === undefined || this.#changes !== changesBefore) return value;
    const [oldest] = this.#entries.keys();
    if (oldest !== undefined && this.#entries.size >= this.capacity) this.#entries.delete(oldest);
    const times = { readAt, refreshAt: readAt + REFRESH_MS, usableUntil: readAt + FRESH_MS };
    this.#entries.set(key, { value, ...times });
    return value;
  }
}
