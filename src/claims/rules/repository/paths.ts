import { posix } from "node:path";
import { GLOB_SYNTAX } from "#shared/glob.ts";
import type { Tree } from "../../git/tree.ts";
import { compileGlob, isWithin } from "../../glob.ts";
import { once, remember } from "../../memo.ts";

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** A folder and those above it, nearest first. The root is the empty string. */
export function upFrom(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...upFrom(parentOf(folder))];
}

/** A path from a folder, as one from the root, unless it leaves the repository. */
export function within(folder: string, path: string): string | undefined {
  const joined = posix.join(folder || ".", path).replace(/\/$/, "");
  return joined === "." ? "" : /^\.\.(\/|$)/.test(joined) ? undefined : joined;
}

/** Tests paths against a glob. Most lack one of its fixed words, which is much cheaper to see. */
export function matcherOf(pattern: string): (path: string) => boolean {
  const glob = compileGlob(pattern);
  const fixed = /[(\\{]/.test(pattern) ? [] : pattern.split(/\[.*\]|[*?/]+/);
  return (path) => fixed.every((word) => path.includes(word)) && glob.test(path);
}

/** Every file and folder of a tree, by full path and by name. */
export class PathIndex {
  readonly #children = new Map<string, string[]>([["", []]]);
  readonly #named = new Map<string, string[]>();
  readonly #opaque: string[];

  constructor(private readonly tree: Tree) {
    for (const { path } of tree.entries) this.#add(path);
    this.#opaque = tree.entries.filter(({ kind }) => kind !== "file").map(({ path }) => path);
  }

  #add(path: string): void {
    const parent = parentOf(path);
    if (!this.#children.has(parent)) this.#add(parent);
    const name = path.slice(parent ? parent.length + 1 : 0);
    remember(this.#children, parent, () => []).push(name);
    remember(this.#named, name, () => []).push(path);
  }

  isFolder = (path: string): boolean => this.#children.has(path);
  childrenOf = (folder: string): string[] => this.#children.get(folder) ?? [];
  named = (name: string): string[] => this.#named.get(name) ?? [];

  /** Whether a path or glob is there. What is behind a symlink or in a submodule counts as there. */
  has(path: string): boolean {
    if (this.isFolder(path) || this.tree.get(path)) return true;
    if (this.#opaque.some((each) => isWithin(path, each))) return true;
    return GLOB_SYNTAX.test(path) && this.#all().some(matcherOf(path));
  }

  /** The paths that end so. People write `glaze/mix.rb` for lib/glaze/mix.rb. */
  endingIn(tail: string): string[] {
    const name = posix.basename(tail);
    const exact = this.named(name).filter((path) => `/${path}`.endsWith(`/${tail}`));
    if (exact.length > 0 || !GLOB_SYNTAX.test(tail)) return exact;
    const match = this.#all().find(matcherOf(`**/${tail.replace(/^(\*\*\/)+/, "")}`));
    return match ? [match] : [];
  }

  readonly #all = once(() => [...this.#named.values()].flat());

  /** Names without their extensions, each with the paths that have it. */
  readonly stems = once(() => {
    const stems = new Map<string, string[]>();
    for (const [name, paths] of this.#named) {
      remember(stems, name.replace(/(?<=.)\..*/, ""), () => []).push(...paths);
    }
    return stems;
  });

  readonly extensions = once(() => new Set([...this.#named.keys()].map(posix.extname)));

  readonly #byLowerCase = once(
    () => new Map(this.#all().map((path) => [path.toLowerCase(), path])),
  );

  /** The path that differs from this one in letter case only. */
  respelled = (path: string): string | undefined => this.#byLowerCase().get(path.toLowerCase());
}
