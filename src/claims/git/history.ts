import { CLAIM_LIMITS } from "#core/limits.ts";
import { compileGlob } from "../glob.ts";
import { remember } from "../memo.ts";
import { decodeName, type Git } from "./git.ts";
import { type Entry, kindOf } from "./listing.ts";
import { Tree } from "./tree.ts";

type Folder = Map<string, { mode: string; id: string }>;

const FOLDER_MODE = "40000";

/** Reads parts of old commits through the one object process, however many commits there are. */
export class History {
  readonly #folders = new Map<string, Promise<Folder>>();
  #cachedEntries = 0;

  constructor(private readonly git: Git) {}

  /** What the patterns matched at a commit. Throws if this clone does not have it. */
  async match(commit: string, patterns: readonly string[]): Promise<Entry[]> {
    const found = new Map<string, Entry>();
    for (const pattern of patterns.filter((each) => !each.startsWith("!"))) {
      const { base } = compileGlob(pattern);
      let node: { mode: string; id: string } | undefined = {
        mode: FOLDER_MODE,
        id: `${commit}^{tree}`,
      };
      const names: string[] = [];
      for (const name of base.split("/").filter(Boolean)) {
        if (node?.mode !== FOLDER_MODE) break;
        node = (await this.#folder(node.id)).get(name);
        names.push(name);
      }
      if (node) await this.#collect(names.join("/"), node.mode, node.id, found);
    }
    return new Tree(this.git, [...found.values()], commit).matchOutside(patterns);
  }

  async #collect(path: string, mode: string, id: string, found: Map<string, Entry>) {
    const queue = [{ path, mode, id }];
    for (const node of queue) {
      if (node.mode !== FOLDER_MODE) {
        found.set(node.path, { path: node.path, kind: kindOf(node.mode), id: node.id });
        continue;
      }
      for (const [name, child] of await this.#folder(node.id)) {
        queue.push({ ...child, path: node.path ? `${node.path}/${name}` : name });
      }
      if (queue.length > CLAIM_LIMITS.diskEntries) throw new Error("the old tree is too large");
    }
  }

  #folder(id: string): Promise<Folder> {
    if (this.#cachedEntries > CLAIM_LIMITS.cachedTreeEntries) {
      this.#folders.clear();
      this.#cachedEntries = 0;
    }
    return remember(this.#folders, id, async () => {
      const object = await this.git.object(id);
      if (object?.type !== "tree" || !object.bytes) throw new Error(`this clone lacks ${id}`);
      const folder = parseFolder(object.bytes, object.id.length / 2);
      this.#cachedEntries += folder.size;
      return folder;
    });
  }
}

/** A tree object is a run of: mode, space, name, NUL, binary id. */
function parseFolder(bytes: Buffer, idBytes: number): Folder {
  const folder: Folder = new Map();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const nul = bytes.indexOf(0, space);
    if (space < 0 || nul < 0) throw new Error("a tree object is damaged");
    const id = bytes.toString("hex", nul + 1, nul + 1 + idBytes);
    const mode = bytes.toString("latin1", at, space);
    folder.set(decodeName(bytes.subarray(space + 1, nul)), { mode, id });
    at = nul + 1 + idBytes;
  }
  return folder;
}
