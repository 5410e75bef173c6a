import type { Files } from "../../files.ts";
import { once, remember } from "../../memo.ts";
import { decodeLines } from "../../text.ts";
import type { Mention } from "../reading/reference.ts";
import { CodeIndex } from "./code.ts";
import { Past } from "./past.ts";
import { PathIndex, parentOf, upFrom, within } from "./paths.ts";

export interface RepositoryOptions {
  rulesFiles: readonly string[];
  /** Every word that will be looked up in the code. */
  words: readonly string[];
  /** Those for which every file is wanted. The search for any other ends at its first use. */
  located: ReadonlySet<string>;
  shallow: boolean;
  /** The clone has its commits but not their contents. */
  hollow: boolean;
  base?: string;
  onNote(note: string): void;
}

/** One view of a repository, indexed once for all the names that are asked about. */
export class Repository {
  readonly paths: PathIndex;
  readonly past: Past;
  readonly code: CodeIndex;
  /** History is missing, so a name that it does not show may have existed all the same. */
  readonly shallow: boolean;
  readonly onNote: (note: string) => void;
  readonly #contents = new Map<string, Promise<Buffer | undefined>>();
  #unasked: { paths: Set<string>; answer: Promise<Set<string>> } | undefined;

  constructor(
    readonly files: Files,
    { rulesFiles, words, located, shallow, hollow, base, onNote }: RepositoryOptions,
  ) {
    this.paths = new PathIndex(files.tree);
    this.past = new Past(files.tree, rulesFiles, { base, hollow });
    this.code = new CodeIndex(files.tree, words, located, this.past, onNote);
    this.shallow = shallow;
    this.onNote = onNote;
  }

  bytes(path: string): Promise<Buffer | undefined> {
    return remember(this.#contents, path, () => this.files.tree.read(path));
  }

  async text(path: string): Promise<string> {
    const bytes = await this.bytes(path);
    return bytes ? decodeLines(bytes) : "";
  }

  readonly #allPaths = once(() => this.files.tree.entries.map(({ path }) => path));

  matching(pattern: RegExp): string[] {
    return this.#allPaths().filter((path) => pattern.test(path));
  }

  /** The folders that a name may be relative to: its rules file's, and those above. */
  homesOf({ file, folder }: Pick<Mention, "file" | "folder">): string[] {
    const homes = upFrom(parentOf(file));
    return folder === undefined ? homes : homes.flatMap((home) => within(home, folder) ?? []);
  }

  /** The folders that are named near a name, such as in its sentence or its heading. */
  foldersNear(mention: Mention): string[] {
    const homes = upFrom(parentOf(mention.file));
    const places = mention.nearby.flatMap((path) => {
      const exact = homes
        .flatMap((home) => within(home, path) ?? [])
        .find((each) => this.paths.has(each));
      return exact ?? this.paths.endingIn(path.replace(/\/$/, "")).slice(0, 3);
    });
    const folders = places.map((path) => (this.paths.isFolder(path) ? path : parentOf(path)));
    return [...new Set(folders.flatMap(upFrom))].filter((folder) => !homes.includes(folder));
  }

  /** Whether git ignores any of these, as it does what is built. Questions share one process. */
  async ignores(paths: readonly string[]): Promise<boolean> {
    const asked = paths
      .flatMap((path) => (path ? [path, `${path}/`] : []))
      .map((path) => `./${path}`);
    this.#unasked ??= this.#askSoon();
    const { paths: pending, answer } = this.#unasked;
    for (const path of asked) pending.add(path);
    const ignored = await answer;
    return asked.some((path) => ignored.has(path));
  }

  #askSoon() {
    const paths = new Set<string>();
    const answer = new Promise((resolve) => setImmediate(resolve)).then(async () => {
      this.#unasked = undefined;
      const input = [...paths].map((path) => `${path}\0`).join("");
      const command = ["check-ignore", "--no-index", "-z", "--stdin"];
      const output = await this.files.tree.git.run(command, { input, accept: [0, 1, 128] });
      return new Set(String(output).split("\0"));
    });
    return { paths, answer };
  }
}
