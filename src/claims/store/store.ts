import { closeSync, mkdirSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import { ifPresent, lstatIfPresent } from "../disk.ts";
import { ClaimError, messageOf } from "../errors.ts";
import { STORE_FOLDER } from "../glob.ts";
import { once } from "../memo.ts";
import { dependencyOrder } from "../order.ts";
import { some } from "../predicates/definition.ts";
import { fieldsOf } from "../text.ts";
import { CLAIMS_FOLDER, MARKER_FILE, recordPath } from "./paths.ts";
import {
  type ClaimRecord,
  damaged,
  parseRecord,
  refuseNewer,
  STORE_FORMAT,
  serialize,
} from "./record.ts";
import { writeAtomically } from "./write-file.ts";

/** What editors and merge tools leave beside a record. */
const LEFTOVER = /^\.|(~|\.orig|\.bak|\.swp)$|^(Thumbs\.db|desktop\.ini)$/;

const scratch = once(() => Buffer.allocUnsafe(CLAIM_LIMITS.recordBytes + 1));

/** One buffer serves every record, which spares an allocation and a system call for each. */
function readSmall(root: string, path: string): Buffer {
  const file = openSync(`${root}/${path}`, "r");
  try {
    const size = readSync(file, scratch());
    if (size > CLAIM_LIMITS.recordBytes) throw damaged(path, "it is far too large");
    return scratch().subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/** Whether there is a store. Throws if it is one that this version must not touch. */
export function hasStore(root: string): boolean {
  for (const path of [STORE_FOLDER, CLAIMS_FOLDER]) {
    // A link could send reads and writes anywhere.
    if (lstatIfPresent(join(root, path))?.isDirectory() === false) {
      throw damaged(path, "it is not a plain folder");
    }
  }
  const marker = lstatIfPresent(join(root, MARKER_FILE));
  if (!marker) return lstatIfPresent(join(root, CLAIMS_FOLDER)) !== undefined;
  if (!marker.isFile()) throw damaged(MARKER_FILE, "it is not a plain file");
  let value: unknown;
  try {
    value = JSON.parse(decodeText(readSmall(root, MARKER_FILE)));
  } catch {
    throw damaged(MARKER_FILE, "not valid JSON");
  }
  refuseNewer(MARKER_FILE, value);
  if (fieldsOf(value).format !== STORE_FORMAT) throw damaged(MARKER_FILE, "it names no format");
  return true;
}

/** Makes the store unless it is there, and says whether it did. */
export function createStore(root: string): boolean {
  const existed = hasStore(root);
  mkdirSync(join(root, CLAIMS_FOLDER), { recursive: true });
  if (existed) return false;
  writeAtomically([
    [join(root, STORE_FOLDER, ".gitignore"), "*.tmp\nwrite.lock\n"],
    [join(root, MARKER_FILE), `{ "format": ${STORE_FORMAT} }\n`],
  ]);
  return true;
}

export function readRecord(root: string, id: string): ClaimRecord | undefined {
  const bytes = ifPresent(() => readSmall(root, recordPath(id)));
  return bytes && parseRecord(id, bytes);
}

/** Every claim, oldest first. One damaged record fails the whole read. */
export function readStore(root: string): ClaimRecord[] {
  if (!hasStore(root)) {
    throw new ClaimError("no_store", `${root} has no ${STORE_FOLDER}/. Run stillholds init.`);
  }
  const entries = ifPresent(() => readdirSync(join(root, CLAIMS_FOLDER), { withFileTypes: true }));
  const records: ClaimRecord[] = [];
  const problems: { path: string; error: ClaimError }[] = [];
  for (const entry of entries ?? []) {
    if (LEFTOVER.test(entry.name)) continue;
    const path = `${CLAIMS_FOLDER}/${entry.name}`;
    try {
      if (!entry.isFile() || !entry.name.endsWith(".json")) throw damaged(path, "it is no record");
      records.push(parseRecord(entry.name.slice(0, -".json".length), readSmall(root, path)));
    } catch (error) {
      problems.push({
        path,
        error: error instanceof ClaimError ? error : damaged(path, messageOf(error)),
      });
    }
  }
  const [first, ...others] = problems;
  if (first && others.length === 0) throw first.error;
  if (first) {
    const also = some(others.map(({ path }) => path));
    throw new ClaimError(first.error.code, `${first.error.message} Also unreadable: ${also}.`);
  }
  const before = (a: ClaimRecord, b: ClaimRecord) =>
    a.pinnedAt === b.pinnedAt ? a.id < b.id : a.pinnedAt < b.pinnedAt;
  return records.sort((a, b) => (before(a, b) ? -1 : 1));
}

export const readStoreIfAny = (root: string) => (hasStore(root) ? readStore(root) : []);

/** Call this under the lock. */
export function writeRecords(root: string, records: readonly ClaimRecord[]): void {
  writeAtomically(records.map((record) => [join(root, recordPath(record.id)), serialize(record)]));
}

/** The claims with each after those it depends on. Throws on a cycle. */
export function inDependencyOrder<T extends { id: string; dependsOn?: { id: string }[] }>(
  claims: readonly T[],
): T[] {
  const sorted = dependencyOrder(claims);
  if ("order" in sorted) return sorted.order;
  const message = `These claims depend on each other in a cycle: ${sorted.cycle.join(" → ")}.`;
  throw new ClaimError("dependency_cycle", `${message} Drop one of the dependencies.`);
}

/** The claim with this id, or the only one whose id starts so. */
export function findClaim<T extends { id: string }>(
  claims: ReadonlyMap<string, T>,
  prefix: string,
): T {
  const exact = claims.get(prefix);
  if (exact) return exact;
  const matches = prefix ? [...claims.values()].filter(({ id }) => id.startsWith(prefix)) : [];
  if (matches.length === 1 && matches[0]) return matches[0];
  const message =
    matches.length === 0
      ? `No claim has the id "${prefix}". Run stillholds list to see the ids.`
      : `"${prefix}" could be ${some(matches.map(({ id }) => id))}. Give more of the id.`;
  throw new ClaimError("claim_not_found", message);
}

export const byId = <T extends { id: string }>(claims: readonly T[]) =>
  new Map(claims.map((claim) => [claim.id, claim]));
