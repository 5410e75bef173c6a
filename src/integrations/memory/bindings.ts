import { randomUUID } from "node:crypto";
import { ClaimError, messageOf } from "#claims/errors.ts";
import { parsePredicates } from "#claims/input.ts";
import type { Predicate } from "#claims/predicates/index.ts";
import { fieldsOf } from "#claims/text.ts";
import { DIGEST_PATTERN, digest, sha256Hex } from "#core/digest.ts";
import { parseJson } from "#core/json.ts";
import type { BindingStore } from "./binding-store.ts";

const FORMAT = 1;
const KEY_HEX_CHARS = 32;

export interface Binding {
  /** New each time that the memory is bound. */
  nonce: string;
  textDigest: string;
  while: Predicate[];
  /** Why it went stale, if it has. */
  stale?: string | undefined;
}

export const textDigestOf = (text: string) => digest("memory", text);

/**
 * One provider's bindings. Going stale is a record of its own that names the binding, so a slow
 * check can never write over a newer binding.
 */
export class Bindings {
  constructor(
    private readonly store: BindingStore,
    private readonly provider: string,
  ) {}

  /** Throws if the binding is there and cannot be read. */
  async read(id: string): Promise<Binding | undefined> {
    const key = this.#key(id);
    const record = await this.#load(key);
    if (!record) return undefined;
    const { nonce, textDigest } = record;
    // A garbled digest would pass for an edit, and an unbound memory is kept by default.
    const isDigest = typeof textDigest === "string" && DIGEST_PATTERN.test(textDigest);
    if (record.id !== id || typeof nonce !== "string" || !isDigest) {
      throw damaged(key, "its id, nonce or textDigest is wrong");
    }
    const mark = await this.#load(`${key}.stale`);
    const stale = mark?.nonce === nonce ? String(mark.reason) : undefined;
    return { nonce, textDigest, while: parsePredicates(record.while), stale };
  }

  async write(id: string, text: string, pinned: Predicate[]): Promise<void> {
    const key = await this.#writable(id);
    const record = { id, nonce: randomUUID(), textDigest: textDigestOf(text), while: pinned };
    await this.#save(key, record);
    await this.store.delete(`${key}.stale`);
  }

  async markStale(id: string, { nonce }: Binding, reason: string): Promise<void> {
    await this.#save(`${this.#key(id)}.stale`, { nonce, reason });
  }

  async delete(id: string): Promise<void> {
    const key = await this.#writable(id);
    await this.store.delete(key);
    await this.store.delete(`${key}.stale`);
  }

  /** An id is the provider's own text, and may hold anything. */
  #key(id: string): string {
    return `${this.provider}/${sha256Hex(id).slice(0, KEY_HEX_CHARS)}`;
  }

  /** A damaged binding may be replaced, which is how it is mended. A newer one may not. */
  async #writable(id: string): Promise<string> {
    const key = this.#key(id);
    await this.#load(key).catch((error) => {
      if (!(error instanceof ClaimError && error.code === "store_damaged")) throw error;
    });
    return key;
  }

  async #load(key: string) {
    const text = await this.store.get(key);
    if (text === undefined || text === null) return undefined;
    let record: Record<string, unknown>;
    try {
      record = fieldsOf(parseJson(text));
    } catch (error) {
      throw damaged(key, messageOf(error));
    }
    if (record.format === FORMAT) return record;
    if (!(Number(record.format) > FORMAT)) throw damaged(key, "it names no format");
    throw new ClaimError(
      "store_newer",
      `The binding ${key} was written by a newer version. Upgrade stillholds.`,
    );
  }

  async #save(key: string, record: object): Promise<void> {
    await this.store.set(key, `${JSON.stringify({ format: FORMAT, ...record }, null, 2)}\n`);
  }
}

const damaged = (key: string, why: string) =>
  new ClaimError("store_damaged", `The binding ${key} is damaged: ${why}. Bind the memory again.`);
