import { randomUUID } from "node:crypto";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes all the files beside their places first, so that a full disk changes none of them. */
export function writeAtomically(
  files: readonly (readonly [path: string, text: string | Buffer])[],
): void {
  const drafts = files.map(([path, text]) => {
    return { path, text, draft: join(dirname(path), `.${randomUUID()}.tmp`) };
  });
  try {
    for (const { draft, text } of drafts) writeFileSync(draft, text, { flag: "wx" });
    for (const { draft, path } of drafts) renameSync(draft, path);
  } catch (error) {
    for (const { draft } of drafts) rmSync(draft, { force: true });
    throw error;
  }
}
