import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { ClaimReport } from "../evaluate.ts";
import { gitFolder } from "../git/locate.ts";
import { writeAtomically } from "./write-file.ts";

const schema = z.object({
  format: z.literal(1),
  /** By id: when the claim was pinned, and why it was suspect if it was. */
  claims: z.record(z.string(), z.tuple([z.string(), z.nullable(z.string())])),
});

/** Kept in git's own folder, so that a check leaves `git status` clean. */
function cachePath(root: string): string | undefined {
  const folder = gitFolder(root);
  return folder && join(folder, "stillholds-last-check.json");
}

/** Notes which claims were valid or suspect, for `list` and `show`. No check ever reads this. */
export function saveLastCheck(root: string, reports: readonly ClaimReport[]): void {
  const claims: z.infer<typeof schema>["claims"] = {};
  for (const { id, state, reason, pinnedAt } of reports) {
    if (state === "suspect") claims[id] = [pinnedAt, reason];
    else if (state === "valid" || state === "verified") claims[id] = [pinnedAt, null];
  }
  const path = cachePath(root);
  try {
    if (path) writeAtomically([[path, JSON.stringify({ format: 1, claims })]]);
  } catch {
    // A read-only checkout can be checked all the same.
  }
}

export function readLastCheck(root: string): Map<string, [string, string | null]> {
  try {
    const { claims } = schema.parse(JSON.parse(readFileSync(cachePath(root) ?? "", "utf8")));
    return new Map(Object.entries(claims));
  } catch {
    return new Map();
  }
}
