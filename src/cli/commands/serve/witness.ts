// An older copy of a data folder has forgotten which onceKeys were used since, and nothing inside it
// can tell, because its history went back too. So each start and stop leaves a mark in the folder,
// and the same mark in the user's state directory: the witness.

import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { sha256Hex } from "#core/digest.ts";
import { UsageError } from "../../io/errors.ts";
import { tell } from "../../io/output.ts";
import { stateDirectory } from "../../io/state-directory.ts";
import { hasBeenServed } from "./data-folder.ts";

const markSchema = z.object({
  /** Names the folder wherever it goes. */
  id: z.uuid(),
  /** Counts its starts and stops. */
  count: z.int(),
  /** Names this mark. An empty file of this name, the anchor, lies beside it. */
  anchor: z.uuid(),
  /** The anchor's inode and change time, which a copy cannot keep. */
  identity: z.string(),
  running: z.boolean(),
  restoreId: z.string().optional(),
});
type Mark = z.infer<typeof markSchema>;

/** What the user says of a folder: it is the newest there is, or it is an older copy. */
export type Provenance = "moved" | "restored";

export interface Witnessed {
  /** Changes each time that the user goes on from an older copy. */
  restoreId: string | undefined;
  /** Call before the service can answer, and again once it no longer can. */
  mark(running: boolean): void;
}

const MARKS = "marks";
const RESTORE_ADVICE =
  "pass --restored once: every lineage then denies until you recover it, and a onceKey that was used after the copy was made can be allowed again.";

const ownMarkPath = (data: string) => join(data, MARKS, "last.json");
const witnessPath = (name: string) => join(stateDirectory(), "serve", `${name}.json`);

/** Refuses a folder that is, or may be, older than one that has been served. Call it under the lock. */
export function witnessFolder(data: string, told: Provenance | undefined): Witnessed {
  const isNew = !hasBeenServed(data);
  const last = readMark(ownMarkPath(data));
  const age = isNew ? "newest" : ageOf(data, last);
  if (age === "older" && told !== "restored") {
    throw new UsageError(
      `${data} is an older copy: this service has run since it was made. Use the newest folder, or ${RESTORE_ADVICE}`,
    );
  }
  if (age === "unknown" && told === undefined) {
    throw new UsageError(
      `${data} was moved or copied since it was last served, and may be an older copy. ` +
        `If no other copy has been served since, pass --moved once. Otherwise ${RESTORE_ADVICE}`,
    );
  }
  // A restored copy becomes a folder of its own, so the one that it was copied from still opens.
  const continued = told === "restored" ? undefined : last;
  const restoreId = told === "restored" ? randomUUID() : last?.restoreId;
  const id = continued?.id ?? randomUUID();
  let count = continued?.count ?? 0;
  let anchor: string | undefined;
  const mark = (running: boolean) => {
    // If the folder was removed or replaced under the service, what lies there is not what ran.
    if (!running && readMark(ownMarkPath(data))?.anchor !== anchor) return;
    anchor = writeMark(data, { id, count: ++count, running, restoreId });
  };
  // Otherwise a kill during the first migration would leave a database without a mark.
  if (isNew) mark(true);
  return { restoreId, mark };
}

function ageOf(data: string, last: Mark | undefined): "newest" | "older" | "unknown" {
  // The first release left no marks. Such a folder is in doubt only where a marked one has been.
  if (!last) {
    const traces = [join(data, MARKS), witnessPath(sha256Hex(data))];
    return traces.some((path) => existsSync(path)) ? "unknown" : "newest";
  }
  const witness = readMark(witnessPath(last.id));
  const agrees = witness?.anchor === last.anchor;
  // A witness with a lower count has missed some marks, and says nothing.
  if (witness && !agrees && witness.count >= last.count) return "older";
  // A copy of a running service has the mark of its start, whatever the service did afterwards.
  if (agrees && !last.running) return "newest";
  return identityOf(join(data, MARKS, last.anchor)) === last.identity ? "newest" : "unknown";
}

function identityOf(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino}:${stats?.ctimeNs}`;
}

/** The folder's own mark is written first, so a kill between the two leaves it the newer. */
function writeMark(data: string, fields: Omit<Mark, "anchor" | "identity">): string {
  const folder = join(data, MARKS);
  const anchor = randomUUID();
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, anchor), "");
  const mark = { ...fields, anchor, identity: identityOf(join(folder, anchor)) };
  replaceFile(ownMarkPath(data), mark);
  for (const name of readdirSync(folder))
    if (name !== anchor && join(folder, name) !== ownMarkPath(data)) rmSync(join(folder, name));
  try {
    for (const name of [mark.id, sha256Hex(data)]) replaceFile(witnessPath(name), mark);
  } catch (error) {
    if (!mark.running) return anchor;
    tell(
      `stillholds: cannot write to ${stateDirectory()}, so only its files show whether ${data} is an older copy. ` +
        `Set XDG_STATE_HOME to a folder that lasts. ${error instanceof Error ? error.message : error}`,
    );
  }
  return anchor;
}

function replaceFile(path: string, mark: Mark): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, `${JSON.stringify(mark)}\n`, { flush: true });
  renameSync(`${path}.new`, path);
}

/** A mark that cannot be read counts as none. */
function readMark(path: string): Mark | undefined {
  try {
    return markSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return undefined;
  }
}
