import { readlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { readInside, tooLarge } from "../disk.ts";
import { compileGlob, compilePatterns, type Glob, isWithin, reachesInto } from "../glob.ts";
import { once, remember } from "../memo.ts";
import type { Git } from "./git.ts";
import { blobId, type Entry, listCommit, listWork } from "./listing.ts";

const byPath = (a: Entry, b: Entry) => (a.path < b.path ? -1 : a.path > b.path ? 1 : 0);

/** One listing of a repository's files, which answers every claim without asking git again. */
export class Tree {
  readonly #byPath: Map<string, Entry>;
  readonly #submodules: Entry[];
  readonly #inner = new Map<string, Promise<Tree>>();
  readonly #hasLinks: boolean;

  constructor(
    readonly git: Git,
    readonly entries: Entry[],
    /** The commit that this is, or that uncommitted work started from. */
    readonly commit: string | undefined,
    readonly uncommitted = false,
  ) {
    entries.sort(byPath);
    this.#byPath = new Map(entries.map((entry) => [entry.path, entry]));
    this.#submodules = entries.filter(({ kind }) => kind === "submodule");
    this.#hasLinks = entries.some(({ kind }) => kind === "symlink");
  }

  static async at(git: Git, commit: string | undefined): Promise<Tree> {
    return new Tree(git, commit ? await listCommit(git, commit) : [], commit);
  }

  /** With no commit there is nothing to compare with, which differs from files being gone. */
  assertListed(): void {
    if (!this.git.isRepository) throw new Error(`${this.git.root} is not a git repository`);
    if (this.commit || this.uncommitted) return;
    throw new Error("HEAD names no commit yet (commit, or use --include-uncommitted)");
  }

  get(path: string): Entry | undefined {
    return this.#byPath.get(path);
  }

  readonly named = once(() => {
    const byName = new Map<string, Entry[]>();
    for (const entry of this.entries) {
      remember(byName, posix.basename(entry.path), () => []).push(entry);
    }
    return byName;
  });

  /** The entries that a glob could match, found without looking at the others. */
  #candidates({ base, prefix, name }: Glob): Entry[] {
    if (name) return this.named().get(name) ?? [];
    const itself = this.get(base);
    if (itself) return [itself];
    return this.entries.slice(this.#seek(prefix), this.#seek(`${prefix}\uffff`));
  }

  #seek(path: string): number {
    let [low, high] = [0, this.entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.entries[middle]?.path ?? "") < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The matching entries in order, with each submodule that could hold a match as one entry. */
  matchOutside(patterns: readonly string[]): Entry[] {
    const { include, excluded } = compilePatterns(patterns);
    const found = new Set<Entry>();
    for (const pattern of include) {
      const glob = compileGlob(pattern);
      for (const entry of this.#candidates(glob)) if (glob.test(entry.path)) found.add(entry);
      for (const entry of this.#submodules) if (reachesInto(pattern, entry.path)) found.add(entry);
    }
    return [...found].filter(({ path }) => !excluded(path)).sort(byPath);
  }

  /** The matching files, also inside submodules. Throws if one of those cannot be opened. */
  async match(patterns: readonly string[]): Promise<Entry[]> {
    const outside = this.matchOutside(patterns);
    const submodules = outside.filter(({ kind }) => kind === "submodule");
    if (submodules.length === 0) return outside;
    const inside = await Promise.all(
      submodules.map(async (entry) => {
        const files = await (await this.#open(entry)).match(["**"]);
        return files.map((file) => ({ ...file, path: `${entry.path}/${file.path}` }));
      }),
    );
    const files = [...outside.filter(({ kind }) => kind !== "submodule"), ...inside.flat()];
    return new Tree(this.git, files, this.commit).matchOutside(patterns);
  }

  #open({ path, id, onDisk }: Entry): Promise<Tree> {
    return remember(this.#inner, path, async () => {
      const git = this.git.submodule(path);
      if (onDisk) return new Tree(git, (await listWork(git)).work, await git.head(), true);
      if (await git.commit(id)) return Tree.at(git, id);
      throw new Error(`the submodule ${path} lacks commit ${id} (git submodule update)`);
    });
  }

  /** Where a path leads once tracked symlinks are followed, or `undefined` if out of the tree. */
  async resolve(path: string): Promise<string | undefined> {
    if (!this.#hasLinks) return path;
    const pending = path.split("/");
    const done: string[] = [];
    let hops = 0;
    for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
      if (name === "..") {
        if (done.pop() === undefined) return undefined;
      } else if (name !== "" && name !== ".") {
        const entry = this.get([...done, name].join("/"));
        if (entry?.kind !== "symlink") {
          done.push(name);
          continue;
        }
        const target = String(await this.content(entry));
        if (++hops > CLAIM_LIMITS.symlinkHops || target.startsWith("/")) return undefined;
        pending.unshift(...target.split("/"));
      }
    }
    return done.join("/");
  }

  /** The content of a tracked file, through symlinks and submodules. */
  async read(path: string): Promise<Buffer | undefined> {
    const real = await this.resolve(path);
    if (real === undefined) throw new Error(`${path} is a link that leads out of the repository`);
    const entry = this.get(real);
    if (entry?.kind === "file") return this.content(entry);
    const submodule = this.#submodules.find((each) => isWithin(real, each.path));
    if (!submodule) return undefined;
    return (await this.#open(submodule)).read(real.slice(submodule.path.length + 1));
  }

  async content({ path, id, kind, onDisk }: Entry): Promise<Buffer> {
    if (onDisk && kind === "symlink") return readlinkSync(join(this.git.root, path), "buffer");
    if (onDisk) return asCommitted(readInside(this.git.root, path), path, id);
    const object = await this.git.object(id);
    if (!object) throw new Error(`this clone lacks the content of ${path}`);
    if (!object.bytes) throw tooLarge(path);
    return object.bytes;
  }
}

/** Where git would store a CRLF file with LF, the pin must be of the stored form. */
function asCommitted(bytes: Buffer | undefined, path: string, id: string): Buffer {
  if (!bytes) throw new Error(`${path} could not be read`);
  if (!bytes.includes("\r\n")) return bytes;
  const unix = Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return blobId(unix, id.length) === id ? unix : bytes;
}
