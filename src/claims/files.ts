import { readInside, realPath, walk } from "./disk.ts";
import type { Tree } from "./git/tree.ts";
import { compileGlob, compilePatterns, isWithin } from "./glob.ts";
import { once, remember } from "./memo.ts";

/** Where a file was pinned. One pinned in git is never looked for on disk, where leftovers stay. */
export interface Origin {
  commit?: string;
  uncommitted?: true;
  untracked?: true;
}

/** Git lists no folders, so a glob that names one is found by the files inside. */
const withContents = (pattern: string) =>
  compileGlob(pattern).plain ? [pattern] : [pattern, `${pattern}/**/*`];

/** The files that predicates see: tracked ones from a tree, and the others from the disk. */
export class Files {
  readonly #walks = new Map<string, string[]>();

  constructor(
    readonly tree: Tree,
    /** The disk shows only the present, so a view of an old commit goes without it. */
    private readonly hasDisk = true,
  ) {}

  diskRoot(): string {
    if (!this.hasDisk) throw new Error("untracked files have no history");
    return this.tree.git.root;
  }

  origin(tracked = true): Origin {
    if (!tracked) return { untracked: true };
    return { commit: this.tree.commit, ...(this.tree.uncommitted && { uncommitted: true }) };
  }

  /** A file's content. Give the pin when checking, and none when pinning. */
  async read(path: string, pin?: Origin): Promise<{ bytes: Buffer; origin: Origin } | undefined> {
    const tracked = await this.tree.read(path);
    if (tracked) return { bytes: tracked, origin: this.origin() };
    if (!this.#mayUseDisk(pin)) return undefined;
    const bytes = readInside(this.diskRoot(), path);
    return bytes && { bytes, origin: this.origin(false) };
  }

  /** What a path or glob matches, if anything. */
  async find(
    pattern: string,
    pin?: Origin,
  ): Promise<{ paths: string[]; origin: Origin } | undefined> {
    const tracked = await this.#findTracked(pattern);
    if (tracked.length > 0) return { paths: tracked, origin: this.origin() };
    if (!this.#mayUseDisk(pin)) return undefined;
    const paths = await this.#findOnDisk(pattern);
    return paths.length > 0 ? { paths, origin: this.origin(false) } : undefined;
  }

  #mayUseDisk(pin: Origin | undefined): boolean {
    if (!pin || pin.untracked) return true;
    this.tree.assertListed();
    return false;
  }

  async #findTracked(pattern: string): Promise<string[]> {
    const { base } = compileGlob(pattern);
    const real = await this.tree.resolve(base);
    if (real === undefined) throw new Error(`${base} is a link that leads out of the repository`);
    const target = (real + pattern.slice(base.length)).replace(/^\//, "");
    const patterns = withContents(target);
    const globs = patterns.map(compileGlob);
    // A match outside every submodule, or a submodule itself, needs none of them checked out.
    const outside = this.tree
      .matchOutside(patterns)
      .filter(({ path }) => globs.some((glob) => glob.test(path)));
    return (outside.length > 0 ? outside : await this.tree.match(patterns)).map(({ path }) => path);
  }

  async #findOnDisk(pattern: string): Promise<string[]> {
    const root = this.diskRoot();
    if (realPath(root, pattern) !== undefined) return [pattern];
    const glob = compileGlob(pattern);
    if (glob.plain) return [];
    const ignored = await this.#ignoredFolders();
    const paths = remember(this.#walks, glob.base, () => {
      const skip = ignored.filter((folder) => !isWithin(glob.base, folder));
      // A folder that is not entered can still be the thing that is asked for.
      return [...walk(root, glob.base, new Set(skip)), ...skip];
    });
    const { excluded } = compilePatterns([]);
    const globs = withContents(pattern).map(compileGlob);
    return paths.filter((path) => globs.some((each) => each.test(path)) && !excluded(path));
  }

  /** A glob such as `**` is not about `node_modules`, unless it names that folder. */
  readonly #ignoredFolders = once(async () => {
    const { git } = this.tree;
    if (!git.isRepository) return [];
    const records = await git.records([
      "status",
      "--porcelain",
      "-z",
      "--ignored=matching",
      "-unormal",
    ]);
    return records.filter((each) => /^!! .*\/$/s.test(each)).map((each) => each.slice(3, -1));
  });
}
