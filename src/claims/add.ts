import { randomBytes } from "node:crypto";
import { timestamp } from "#core/time.ts";
import { inPool } from "#shared/pool.ts";
import { type Context, type LookOptions, withContext } from "./context.ts";
import { ClaimError } from "./errors.ts";
import {
  asStale,
  type ClaimReport,
  checkAll,
  settle,
  verdictsIn,
  withAncestors,
} from "./evaluate.ts";
import { findRoot } from "./git/locate.ts";
import { type ClaimInput, parseClaim } from "./input.ts";
import { noteFragile, pinPredicate } from "./look.ts";
import { pinSource } from "./source.ts";
import { isBroken } from "./state.ts";
import { withLock } from "./store/lock.ts";
import { type ClaimRecord, identity, isPinned, STORE_FORMAT } from "./store/record.ts";
import {
  byId,
  createStore,
  findClaim,
  inDependencyOrder,
  readRecord,
  readStoreIfAny,
  writeRecords,
} from "./store/store.ts";

/** Random, so that two branches never choose the same one. */
export const newId = () => randomBytes(6).toString("hex");

export const taken = (id: string) =>
  new ClaimError(
    "invalid_claim",
    `Another claim has the id ${id}. Choose another, or leave it out.`,
  );

/** A claim with its evidence pinned, and its dependencies not yet. */
export async function draftRecord(input: ClaimInput, context: Context): Promise<ClaimRecord> {
  const pinned = await inPool(input.while ?? [], 1, async (predicate) =>
    isPinned(predicate) ? predicate : pinPredicate(predicate, context),
  );
  return {
    format: STORE_FORMAT,
    id: input.id ?? newId(),
    text: input.text,
    confidence: input.confidence,
    source: await pinSource(input.source, input.text, context),
    while: pinned,
    dependsOn: input.dependsOn?.length
      ? input.dependsOn.map((id) => ({ id, digest: "" }))
      : undefined,
    pinnedAt: timestamp(Date.now()),
    state: input.state ?? "proposed",
    reason: input.state && input.reason,
  };
}

/** Links drafts to the claims they depend on, and gives each its first check. */
export async function firstCheck(
  drafts: readonly ClaimRecord[],
  stored: readonly ClaimRecord[],
  context: Context,
): Promise<{ record: ClaimRecord; report: ClaimReport }[]> {
  const known = byId([...stored, ...drafts]);
  for (const draft of drafts) {
    const ids = new Set(draft.dependsOn?.map(({ id }) => findClaim(known, id).id));
    if (ids.size > 0)
      known.set(draft.id, { ...draft, dependsOn: [...ids].map((id) => ({ id, digest: "" })) });
  }
  const fresh = new Set(drafts.map(({ id }) => id));
  for (const record of inDependencyOrder(withAncestors(fresh, known))) {
    if (!fresh.has(record.id) || !record.dependsOn) continue;
    const dependsOn = record.dependsOn.map(({ id }) => ({
      id,
      digest: identity(findClaim(known, id)),
    }));
    known.set(record.id, { ...record, dependsOn });
  }
  const records = withAncestors(fresh, known);
  const reports = settle(records, verdictsIn(await checkAll(records, context)));
  return drafts.map(({ id }) => {
    const [record, report] = [findClaim(known, id), findClaim(reports, id)];
    if (report.state === "verified") return { record: { ...record, state: "verified" }, report };
    return { record: report.state === "stale" ? asStale(record, report) : record, report };
  });
}

/** As {@link firstCheck} for one claim, which is refused if it does not hold. */
export async function verify(draft: ClaimRecord, stored: readonly ClaimRecord[], context: Context) {
  const [checked] = await firstCheck([draft], stored, context);
  if (!checked || isBroken(checked.report.state)) {
    throw new ClaimError(
      "evidence_unusable",
      `The claim does not hold now: ${checked?.report.reason}.`,
    );
  }
  await noteFragile(draft.while, context);
  return checked;
}

/** Stores new claims, all or none. */
export async function insert(root: string, records: readonly ClaimRecord[]): Promise<void> {
  createStore(root);
  await withLock(root, () => {
    const clash = records.find(({ id }) => readRecord(root, id));
    if (clash) throw taken(clash.id);
    writeRecords(root, records);
  });
}

/**
 * Pins a claim's evidence, checks it and stores it. Evidence that matches nothing is refused.
 *
 * @example
 * await addClaim({
 *   text: "Auth uses JWTs",
 *   source: "CLAUDE.md:8",
 *   while: [{ type: "git_paths_unchanged", paths: ["src/auth/**"] }],
 * });
 */
export async function addClaim(claim: ClaimInput, options: LookOptions = {}): Promise<ClaimReport> {
  const input = parseClaim(claim);
  return withContext(options, async (context) => {
    const stored = readStoreIfAny(context.root);
    const { record, report } = await verify(await draftRecord(input, context), stored, context);
    await insert(context.root, [record]);
    return report;
  });
}

/**
 * Makes `.stillholds/` at the repository's root, unless it is there.
 *
 * @example const { root, created } = initStore({ cwd: "packages/api" });
 */
export function initStore({ cwd = process.cwd() }: { cwd?: string } = {}) {
  const root = findRoot(cwd);
  return { root, created: createStore(root) };
}
