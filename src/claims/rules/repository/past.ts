import { CLAIM_LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import type { Git } from "../../git/git.ts";
import { Tree } from "../../git/tree.ts";
import { once, remember } from "../../memo.ts";
import type { Mention } from "../reading/reference.ts";

/** What one commit did to one file. */
export interface Change {
  /** Absent if it is not committed yet. */
  commit?: string;
  /** How many commits ago it was. */
  age: number;
  path: string;
  /** The ids of its content. `before` is absent for a new file, and `after` for a deleted one. */
  before?: string;
  after?: string;
}

const RAW = ["--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--no-color"];
const idOf = (field = "") => (/^0*$/.test(field) ? undefined : field);

function differences(old: Tree, now: Tree, step: Pick<Change, "commit" | "age">): Change[] {
  const paths = new Set([...old.entries, ...now.entries].map(({ path }) => path));
  return [...paths]
    .map((path) => ({ ...step, path, before: old.get(path)?.id, after: now.get(path)?.id }))
    .filter(({ before, after }) => before !== after);
}

/**
 * The recent history of a tree, which is read only when a name is missing from it. It follows
 * first parents, and reaches back at least to where each rules file was added.
 */
export class Past {
  readonly #git: Git;
  #bytesRead = 0;
  readonly #changed = new Map<RegExp, Promise<string[]>>();
  readonly #texts = new Map<string, Promise<string>>();
  readonly #renames = new Map<string, Promise<Map<string, { to: string; score: number }>>>();

  constructor(
    private readonly tree: Tree,
    private readonly rulesFiles: readonly string[],
    /** `base` is an earlier commit that a shallow clone has, though it lacks those in between. */
    private readonly clone: { base?: string; hollow: boolean },
  ) {
    this.#git = tree.git;
  }

  /** Newest first. */
  readonly changes = once(async (): Promise<Change[]> => {
    const { commit: head, uncommitted } = this.tree;
    if (!head) return [];
    const committed = uncommitted ? await Tree.at(this.#git, head) : this.tree;
    const changes = uncommitted ? differences(committed, this.tree, { age: 0 }) : [];
    const { base, hollow } = this.clone;
    if (hollow) return changes;
    const unborn = new Set(this.rulesFiles.filter((path) => committed.get(path)));
    const page = CLAIM_LIMITS.historyCommits;
    let age = 0;
    for (let skip = 0; age === skip && (skip === 0 || unborn.size > 0); skip += page) {
      const range = ["--first-parent", "-m", `--skip=${skip}`, `--max-count=${page}`, head, "--"];
      const log = ["log", "--format=%H", "--no-renames", ...RAW];
      const records = await this.#git.records([...log, ...range]);
      let commit: string | undefined;
      for (let at = 0; at < records.length; at++) {
        const record = records[at]?.trim() ?? "";
        if (!record.startsWith(":")) {
          [commit, age] = [record, age + 1];
          continue;
        }
        const fields = record.split(" ");
        const [path, before] = [records[++at] ?? "", idOf(fields[2])];
        changes.push({ commit, age, path, before, after: idOf(fields[3]) });
        if (!before) unborn.delete(path);
      }
    }
    if (!base || !(await this.#git.isShallow())) return changes;
    const earlier = await Tree.at(this.#git, base);
    return changes.concat(differences(earlier, committed, { commit: head, age: age + 1 }));
  });

  readonly deletions = once(async () => (await this.changes()).filter(({ after }) => !after));

  readonly #byPath = once(async () => {
    const byPath = new Map<string, Change[]>();
    for (const change of await this.changes()) remember(byPath, change.path, () => []).push(change);
    return byPath;
  });

  async changesTo(path: string): Promise<Change[]> {
    return (await this.#byPath()).get(path) ?? [];
  }

  /** An old version of a file. Throws if it cannot be read, so that no search ends early unseen. */
  async bytes(id: string): Promise<Buffer> {
    if (this.#bytesRead > CLAIM_LIMITS.historyBytes) {
      throw new Error(`the search of history stopped after ${CLAIM_LIMITS.historyBytes} bytes`);
    }
    const object = await this.#git.object(id);
    const version = `${id.slice(0, 12)}, an old version of a file`;
    if (!object) throw new Error(`this clone lacks ${version}`);
    if (!object.bytes) throw new Error(`${version}, is too large to read`);
    this.#bytesRead += object.bytes.length;
    return object.bytes;
  }

  text(id: string | undefined): Promise<string> {
    return id
      ? remember(this.#texts, id, () => this.bytes(id).then(decodeText))
      : Promise.resolve("");
  }

  /** The age of the commit that put a name into its rules file. Younger changes came after it. */
  async writtenAt({ file, written }: Mention): Promise<number> {
    if (!this.tree.get(file)) return 0;
    const changes = await this.changesTo(file);
    const had = async (at: number) => (await this.text(changes[at]?.before)).includes(written);
    // Steps back in doubling strides and then bisects, so that few of the file's versions are read.
    let [young, old] = [-1, 0];
    while (old < changes.length && (await had(old))) [young, old] = [old, old * 2 + 1];
    while (old - young > 1) {
      const middle = (young + old) >> 1;
      if (await had(middle)) young = middle;
      else old = middle;
    }
    return changes[old]?.age ?? Number.POSITIVE_INFINITY;
  }

  /** The versions that these files had at an age, for those that have changed since. */
  async versionsAt(age: number, paths: readonly string[]): Promise<Change[]> {
    const byPath = await this.#byPath();
    return paths.flatMap((path) => {
      const changes = byPath.get(path) ?? [];
      const since = changes.findLast((change) => change.age < age);
      const then = changes.find((change) => change.age === age);
      return [since, then].flatMap((change) => (change?.before ? change : []));
    });
  }

  /** The files that history shows changing, of those whose paths match. */
  changed(pattern: RegExp): Promise<string[]> {
    return remember(this.#changed, pattern, async () =>
      [...(await this.#byPath()).keys()].filter((path) => pattern.test(path)),
    );
  }

  /** Where a deleted file is today, through any number of renames. */
  async destination(deletion: Change): Promise<{ path: string; certain: boolean } | undefined> {
    let certain = true;
    for (let change: Change | undefined = deletion; change; ) {
      const step = await this.#renamed(change);
      if (!step) return undefined;
      certain &&= step.certain;
      if (this.tree.get(step.path)) return { path: step.path, certain };
      const from: number = change.age;
      change = (await this.changesTo(step.path)).findLast(({ age, after }) => age < from && !after);
    }
    return undefined;
  }

  async #renamed({ commit, age, path, before }: Change) {
    const nameOf = (each: string) => each.slice(each.lastIndexOf("/") + 1);
    const added = (await this.changes()).filter((each) => each.age === age && !each.before);
    const copies = added.filter(({ after }) => after === before).map((each) => each.path);
    const namesakes = copies.filter((each) => nameOf(each) === nameOf(path));
    const [copy, rival] = namesakes.length > 0 ? namesakes : copies;
    // All empty files are alike, so that proves nothing.
    if (copy)
      return {
        path: copy,
        certain: !rival && (namesakes.length > 0 || !!(await this.text(before))),
      };
    if (added.length === 0) return undefined;
    const similar = (await this.#renamesIn(commit)).get(path);
    if (!similar) return undefined;
    const alike = similar.score >= 70 || nameOf(similar.to) === nameOf(path);
    return { path: similar.to, certain: alike };
  }

  /** Git's own guess, by how much of a file's content went along. */
  #renamesIn(commit: string | undefined) {
    return remember(this.#renames, commit ?? "", async () => {
      const parent = commit && ((await this.#git.commit(`${commit}^`)) ?? this.clone.base);
      const range = commit && parent ? [parent, commit] : ["HEAD"];
      const options = ["-M", "-l1000", "--diff-filter=R", ...RAW];
      // Failing here loses a suggestion, and no finding.
      const records = await this.#git.records(["diff", ...options, ...range, "--"]).catch(() => []);
      const renames = new Map<string, { to: string; score: number }>();
      for (let at = 0; at < records.length; at += 3) {
        const [header = "", from = "", to = ""] = records.slice(at, at + 3);
        renames.set(from, { to, score: Number(/R(\d+)$/.exec(header)?.[1]) });
      }
      return renames;
    });
  }
}
