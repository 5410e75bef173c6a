import { createHash } from "node:crypto";
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { lstatIfPresent } from "../disk.ts";
import type { Git } from "./git.ts";

export interface Entry {
  path: string;
  kind: "file" | "symlink" | "submodule";
  /** The blob's id, or the commit of a submodule. */
  id: string;
  /** The content is in the work tree only, so git cannot produce it. */
  onDisk?: boolean;
}

export const kindOf = (mode: string): Entry["kind"] =>
  mode === "120000" ? "symlink" : mode === "160000" ? "submodule" : "file";

/** Stands for content that has no id, and equals no pin. */
export const UNHASHED = "unhashed";

export function blobId(bytes: Buffer, idChars: number): string {
  const hash = createHash(idChars === 64 ? "sha256" : "sha1");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

function splitRecord(record: string) {
  const tab = record.indexOf("\t");
  return { fields: record.slice(0, tab).split(" "), path: record.slice(tab + 1) };
}

export async function listCommit(git: Git, commit: string): Promise<Entry[]> {
  return (await git.records(["ls-tree", "-r", "-z", "--full-tree", commit])).map((record) => {
    const { fields, path } = splitRecord(record);
    return { path, kind: kindOf(fields[0] ?? ""), id: fields[2] ?? "" };
  });
}

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

/** The paths that differ between HEAD, the index and the work tree, with git's two-letter code. */
async function listStatus(git: Git): Promise<Map<string, string>> {
  const records = await git.records([...STATUS, "--ignore-submodules=none"]);
  const status = new Map<string, string>();
  for (const record of records) {
    const path = record.slice(3);
    // A file that left the index but not the disk is listed twice, as deleted and as untracked.
    status.set(path, status.has(path) ? "D?" : record.slice(0, 2));
  }
  return status;
}

/**
 * The files as they would be if everything were committed now. `staged` is given when the index
 * holds a change that the work tree does not, because a commit would take that one.
 */
export async function listWork(git: Git): Promise<{ work: Entry[]; staged?: Entry[] }> {
  const [records, status] = await Promise.all([
    git.records(["ls-files", "--stage", "-v", "-z"]),
    listStatus(git),
  ]);
  const index = new Map<string, Entry>();
  const dirty = new Set<string>();
  for (const record of records) {
    const { fields, path } = splitRecord(record);
    const [tag = "", mode = "", id = ""] = fields;
    index.set(path, { path, kind: kindOf(mode), id });
    // Status is blind to files marked assume-unchanged (a small letter) or skip-worktree (S).
    const skipped = tag.toUpperCase() === "S";
    if (skipped ? lstatIfPresent(join(git.root, path)) : tag !== tag.toUpperCase()) dirty.add(path);
  }
  // A name that ends in a slash is an unrelated repository inside this one.
  for (const [path, code] of status) if (code[1] !== " " && !path.endsWith("/")) dirty.add(path);

  const work = new Map(index);
  const toHash: Entry[] = [];
  for (const path of dirty) {
    const code = status.get(path);
    const stats = lstatIfPresent(join(git.root, path));
    const entry: Entry = { path, kind: "file", id: UNHASHED, onDisk: true };
    work.set(path, entry);
    if (code === " D" || (!stats && code !== "??")) work.delete(path);
    else if (stats?.isDirectory()) entry.kind = "submodule";
    else if (stats?.isFile()) toHash.push(entry);
    else if (stats?.isSymbolicLink()) {
      const idChars = ((await git.head()) ?? [...index.values()][0]?.id ?? "").length;
      entry.kind = "symlink";
      entry.id = blobId(readlinkSync(join(git.root, path), "buffer"), idChars);
    }
  }
  await hashFiles(git, toHash);

  const split = [...status].filter(([, code]) => /^[MAT][MTD]$|^D\?$/.test(code));
  if (split.length === 0) return { work: [...work.values()] };
  const staged = new Map(work);
  for (const [path] of split) {
    const entry = index.get(path);
    if (entry) staged.set(path, entry);
    else staged.delete(path);
  }
  return { work: [...work.values()], staged: [...staged.values()] };
}

/** Git does the hashing, so that line endings and filters are treated as a commit would. */
async function hashFiles(git: Git, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  const quote = (path: string) =>
    path.replace(/["\\\n\r]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);
  const input = entries.map(({ path }) => `"${quote(path)}"\n`).join("");
  const ids = String(await git.run(["hash-object", "--stdin-paths"], { input })).split("\n");
  for (const [index, entry] of entries.entries()) entry.id = ids[index] || UNHASHED;
}
