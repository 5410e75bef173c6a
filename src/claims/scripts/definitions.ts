import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Files } from "../files.ts";
import { decodeLines, hasConflictMarkers } from "../text.ts";

/** What one file defines, together with the files that it includes. */
export interface Scripts {
  names: ReadonlySet<string>;
  /** Why a name that is not among them may exist all the same, if it may. */
  doubt(name: string): string | undefined;
  /** The pattern rule of a makefile that would make a name. */
  ruleFor?(name: string): string | undefined;
}

export interface Include {
  /** Relative to the folder that the format counts from. */
  name: string;
  optional: boolean;
}

export function textOf(path: string, bytes: Buffer): string {
  const text = decodeLines(bytes);
  if (hasConflictMarkers(text)) throw new Error(`${path} holds merge-conflict markers`);
  return text;
}

/** The files that an include names. It finds none outside the repository. */
export async function readIncluded(
  folder: string,
  name: string,
  files: Files | undefined,
): Promise<{ path: string; bytes: Buffer }[]> {
  const pattern = posix.join(folder, name);
  if (!files || /^[/~]/.test(name) || pattern.startsWith("..")) return [];
  const found = [];
  const paths = (await files.find(pattern))?.paths ?? [];
  for (const path of paths.slice(0, CLAIM_LIMITS.includedFiles)) {
    const file = await files.read(path);
    if (file) found.push({ path, bytes: file.bytes });
  }
  return found;
}
