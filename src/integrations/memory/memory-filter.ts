import { join } from "node:path";
import { pinPredicates } from "#claims/bindings.ts";
import type { LookOptions } from "#claims/context.ts";
import { ClaimError } from "#claims/errors.ts";
import { findRoot } from "#claims/git/locate.ts";
import { STORE_FOLDER } from "#claims/glob.ts";
import type { Predicate } from "#claims/predicates/index.ts";
import { isRecord } from "#claims/text.ts";
import { type BindingStore, folderStore } from "./binding-store.ts";
import { Bindings } from "./bindings.ts";
import { judge, type MemoryState, type MemoryVerdict } from "./judge.ts";
import type { MemoryProvider } from "./provider.ts";

const POLICIES = ["keep", "mark", "drop"] as const;
const MARK = "[unverified] ";

/** `mark` keeps a memory, and starts its text with `[unverified]`. */
export type Policy = (typeof POLICIES)[number];

export interface MemoryOptions extends LookOptions {
  /** For a memory whose evidence could not be checked. Default: `drop`. */
  suspect?: Policy;
  /** For a memory that was never bound, or was edited since. Default: `keep`. */
  unbound?: Policy;
  /** Default: files in `.stillholds/memories/` at the repository's root. */
  store?: BindingStore;
  /** Record memories that went stale, so that they stay so. Default: true. */
  write?: boolean;
}

export interface Filtered<Item> {
  /** The results that pass, as they were given and in their order. */
  kept: Item[];
  /** Their texts, marked where the policy says so: what goes into the prompt. */
  texts: string[];
  /** One for each result that was given. */
  verdicts: (MemoryVerdict & { kept: boolean })[];
}

/**
 * Binds predicates to memories that stay in their own store, and keeps stale ones out of prompts.
 *
 * @example
 * const memories = new MemoryFilter(mem0(client, { filters }));
 * await memories.bind(id, [{ type: "git_paths_unchanged", paths: ["src/auth/**"] }]);
 * const { texts } = await memories.filter((await client.search("auth", { filters })).results);
 */
export class MemoryFilter<Item extends object> {
  readonly #bindings: Bindings;
  readonly #policies: Record<MemoryState, Policy>;

  constructor(
    private readonly provider: MemoryProvider<Item>,
    private readonly options: MemoryOptions = {},
  ) {
    const { suspect = "drop", unbound = "keep", cwd = process.cwd() } = options;
    for (const [name, policy] of Object.entries({ suspect, unbound })) {
      if (!POLICIES.includes(policy)) throw new TypeError(`${name} must be keep, mark or drop.`);
    }
    if (!/^[a-z0-9-]+$/i.test(provider.name)) {
      throw new TypeError("A provider's name must be letters, digits and -.");
    }
    const store = options.store ?? folderStore(join(findRoot(cwd), STORE_FOLDER, "memories"));
    this.#bindings = new Bindings(store, provider.name);
    this.#policies = { valid: "keep", stale: "drop", suspect, unbound };
  }

  /**
   * Pins the evidence for a memory as both are now. This is also the only way back from stale.
   *
   * @param memory An id, or a result that you have read, which binds exactly the text that you saw.
   */
  async bind(memory: string | Item, predicates: readonly Predicate[]): Promise<void> {
    const item = typeof memory === "string" ? await this.provider.get(memory) : memory;
    const { name } = this.provider;
    if (!item) throw new ClaimError("claim_not_found", `${name} has no memory ${memory}.`);
    const { id, text } = this.#read(item);
    if (!text) throw new ClaimError("invalid_claim", `The memory ${id} has no text to bind.`);
    await this.#bindings.write(id, text, await pinPredicates(predicates, this.options));
  }

  unbind(id: string): Promise<void> {
    return this.#bindings.delete(id);
  }

  /** Checks a search's results. It makes no call to the memory store. */
  async filter<Result extends Item>(results: readonly Result[] = []): Promise<Filtered<Result>> {
    const verdicts = (await this.#judge(results)).map((verdict) => ({
      ...verdict,
      kept: this.#policies[verdict.state] !== "drop",
    }));
    return {
      kept: results.filter((_, index) => verdicts[index]?.kept),
      texts: verdicts.flatMap(({ kept, state, text }) =>
        kept && text ? (this.#policies[state] === "mark" ? MARK : "") + text : [],
      ),
      verdicts,
    };
  }

  /** A verdict for every memory in the store, to find those to delete or to bind. */
  async *audit(): AsyncGenerator<MemoryVerdict, void> {
    for await (const page of this.provider.pages()) yield* await this.#judge(page);
  }

  #judge(items: readonly Item[]): Promise<MemoryVerdict[]> {
    if (!Array.isArray(items)) {
      throw new TypeError("Give the list in the search's answer, such as its results or edges.");
    }
    return judge(
      items.map((item) => this.#read(item)),
      this.#bindings,
      this.options,
    );
  }

  /** A result with no id would look unbound, and might be a stale memory. */
  #read(item: Item) {
    const memory = isRecord(item) ? this.provider.read(item) : undefined;
    const id = memory?.id;
    if (memory && typeof id === "string" && id !== "") return { ...memory, id };
    throw new TypeError(`A result has no id, so it cannot be a memory of ${this.provider.name}.`);
  }
}
