import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { tooLarge } from "../../disk.ts";
import { messageOf } from "../../errors.ts";
import type { Entry } from "../../git/listing.ts";
import type { Tree } from "../../git/tree.ts";
import { once, remember } from "../../memo.ts";
import type { Mention } from "../reading/reference.ts";
import type { Change, Past } from "./past.ts";
import { folded, partsOf } from "./spelling.ts";
import { definitionIn, isCode, isSource, type Sighting, SOURCE, WordFinder } from "./words.ts";

/** The last that history saw of a word. */
export interface LastUse {
  /** The change that took it out of the file. */
  change: Change;
  /** Whether that file defined it, and did not only use it. */
  defined: boolean;
  /** What stands where its definition stood. */
  successor?: string;
}

/** Up to this many old versions are all read. In a longer history, only the likely ones are. */
const FEW_VERSIONS = 200;
const NAMESAKES = 12;
/** Rules that were written within this many commits of each other share one look at the old code. */
const STRIDE = 250;
const TESTS =
  /(^|\/)(tests?|specs?|__tests__|fixtures|examples?|e2e|public|vendor)\/|[._](test|spec)\.\w+$/;

const stemOf = (path: string) => posix.basename(path).split(".")[0] || "dotfile";

/** Where the code has the words that the rules files name, and where it had those that it lacks. */
export class CodeIndex {
  readonly #old = new Map<string, Promise<Map<string, Sighting>>>();
  readonly #snapshots = new Map<string, Promise<Change[]>>();
  /** Why some file of the code could not be searched. */
  #gap: string | undefined;

  constructor(
    private readonly tree: Tree,
    private readonly words: readonly string[],
    private readonly located: ReadonlySet<string>,
    private readonly past: Past,
    private readonly onNote: (note: string) => void,
  ) {}

  readonly #index = once(async () => {
    const finder = new WordFinder(this.words);
    const index = new Map<string, Record<Sighting, string[]>>();
    const files = this.tree.entries.filter(({ kind, path }) => kind === "file" && isCode(path));
    const copies = new Map<string, Entry[]>();
    for (const entry of files)
      remember(copies, entry.onDisk ? entry.path : entry.id, () => []).push(entry);
    await inPool([...copies.values()], CLAIM_LIMITS.localChecks, async (entries) => {
      const [entry] = entries;
      if (!entry || finder.isDone) return;
      const bytes = await this.tree.content(entry).catch((error) => {
        const gap = `${entry.path} was not searched for names: ${messageOf(error)}`;
        // A data file over the size limit defines nothing, and would stop every check for good.
        const isLarge = messageOf(error) === tooLarge(entry.path).message;
        if (isLarge && !isSource(entry.path)) this.onNote(`${gap}.`);
        else this.#gap ??= gap;
      });
      if (!bytes || bytes.subarray(0, 512).includes(0)) return;
      for (const [word, sighting] of finder.find(bytes)) {
        const places = remember(index, word, () => ({ code: [], variant: [], comment: [] }));
        places[sighting].push(...entries.map(({ path }) => path));
        if (sighting === "code" && !this.located.has(word)) finder.drop(word);
      }
    });
    return index;
  });

  /** Throws if a file could not be searched, as that file may have the word. */
  async filesWith(word: string, sighting: Sighting = "code"): Promise<string[]> {
    const places = (await this.#index()).get(word);
    if (this.#gap) throw new Error(this.#gap);
    return places?.[sighting] ?? [];
  }

  /** Throws if no file has the word and one could not be searched. */
  async has(word: string, ...sightings: Sighting[]): Promise<boolean> {
    const places = (await this.#index()).get(word);
    const found = sightings.some((sighting) => (places?.[sighting].length ?? 0) > 0);
    if (this.#gap && !found && !places?.code.length) throw new Error(this.#gap);
    return found;
  }

  readonly #oldFinder = once(async () => {
    const index = await this.#index();
    return new WordFinder(this.words.filter((word) => !index.get(word)?.code.length));
  });

  #wordsIn(id: string): Promise<Map<string, Sighting>> {
    return remember(this.#old, id, async () =>
      (await this.#oldFinder()).find(await this.past.bytes(id)),
    );
  }

  readonly #versions = once(async () => {
    const keys = new Map<string, string>();
    const byStem = new Map<string | undefined, Change[]>();
    const keyOf = (path: string) => (isCode(path) ? folded(stemOf(path)) : "");
    const all = (await this.past.changes()).filter(
      ({ before, path }) => before && remember(keys, path, () => keyOf(path)),
    );
    for (const change of all) remember(byStem, keys.get(change.path), () => []).push(change);
    return { all, byStem };
  });

  /** The source files that history shows changing, each with the words of its name. */
  readonly #sources = once(async () =>
    (await this.past.changed(SOURCE)).map((path) => ({
      path,
      parts: partsOf(stemOf(path)),
      test: TESTS.test(path),
    })),
  );

  /**
   * Looks for a word in old files that are named like it. `thorough` goes on to the code as it was
   * when the rule was written: what was not there then has not been removed since.
   */
  async lastUse(word: string, mention: Mention, thorough: boolean): Promise<LastUse | undefined> {
    const { all, byStem } = await this.#versions();
    const few = all.length <= FEW_VERSIONS;
    const first = await this.#search(
      word,
      few ? all : (byStem.get(folded(word)) ?? []).slice(0, NAMESAKES),
    );
    if (first?.defined || few || !thorough) return first;
    const age = await this.past.writtenAt(mention);
    const parts = partsOf(mention.name);
    const sources = await this.#sources();
    const named = sources.filter((each) => each.parts.every((part) => parts.includes(part)));
    const related = await this.past.versionsAt(
      age,
      named.map(({ path }) => path),
    );
    const second = await this.#search(word, related.slice(0, NAMESAKES));
    if (second?.defined) return second;
    const added = (await this.past.changesTo(mention.file)).find(({ before }) => !before)?.age;
    const shared =
      age === added || !Number.isFinite(age) || age < STRIDE ? age : age - (age % STRIDE);
    const aboutTests = /test/i.test(mention.file + mention.sentence.text);
    const snapshot = remember(this.#snapshots, `${shared} ${aboutTests}`, () =>
      this.past.versionsAt(
        shared,
        sources.filter(({ test }) => aboutTests || !test).map(({ path }) => path),
      ),
    );
    return (await this.#search(word, await snapshot)) ?? first;
  }

  async #search(word: string, versions: readonly Change[]): Promise<LastUse | undefined> {
    let used: Change | undefined;
    for (let at = 0; at < versions.length; at += CLAIM_LIMITS.localChecks) {
      const batch = versions.slice(at, at + CLAIM_LIMITS.localChecks);
      const found = await Promise.all(batch.map(({ before = "" }) => this.#wordsIn(before)));
      for (const change of batch.filter((_, index) => found[index]?.get(word) === "code")) {
        used ??= change;
        const lines = (await this.past.text(change.before)).split("\n");
        if (isSource(change.path) && definitionIn(lines, word) >= 0)
          return this.#removal(word, change, true);
      }
    }
    return used && this.#removal(word, used, false);
  }

  async #removal(word: string, seen: Change, defined: boolean): Promise<LastUse> {
    const later = (await this.past.changesTo(seen.path)).filter(({ age }) => age < seen.age);
    // Bisects for the youngest version that has the word.
    let [young, old] = [-1, later.length];
    while (old - young > 1) {
      const middle = (young + old) >> 1;
      const id = later[middle]?.before;
      if (id && (await this.#wordsIn(id)).get(word) === "code") old = middle;
      else young = middle;
    }
    const change = later[old] ?? seen;
    return { change, defined, successor: await this.#successor(word, change) };
  }

  /** The new name in a line that is otherwise the same, if the file still has that name. */
  async #successor(word: string, { path, before, after }: Change): Promise<string | undefined> {
    const today = after && (await this.tree.read(path))?.toString();
    if (!today) return undefined;
    const old = await this.past.text(before);
    const lines = old.split("\n");
    const line =
      lines[definitionIn(lines, word)] ?? lines.find((each) => each.includes(word)) ?? "";
    const [start = "", end = ""] = line.split(word);
    const names = today
      .split("\n")
      .filter((each) => each.startsWith(start) && each.endsWith(end))
      .map((each) => each.slice(start.length, each.length - end.length))
      .filter((name) => /^[\w-]+$/.test(name) && !new RegExp(`\\b${name}\\b`).test(old));
    return new Set(names).size === 1 ? names[0] : undefined;
  }
}
