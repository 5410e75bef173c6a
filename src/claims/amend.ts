import { inPool } from "#shared/pool.ts";
import { draftRecord, verify } from "./add.ts";
import { type Context, type LookOptions, withContext } from "./context.ts";
import { ClaimError } from "./errors.ts";
import { type ClaimReport, reportOf } from "./evaluate.ts";
import { findRoot } from "./git/locate.ts";
import { type ClaimInput, parseClaim } from "./input.ts";
import { checkPredicate } from "./look.ts";
import { definitionOf } from "./predicates/index.ts";
import { isFinal } from "./state.ts";
import { withLock } from "./store/lock.ts";
import type { ClaimRecord } from "./store/record.ts";
import { byId, findClaim, readRecord, readStore, writeRecords } from "./store/store.ts";

/** What revalidating may replace. */
export type ClaimChanges = Partial<
  Pick<ClaimInput, "text" | "source" | "while" | "dependsOn" | "confidence">
>;

function assertOpen({ id, state }: ClaimRecord): void {
  if (!isFinal(state)) return;
  throw new ClaimError(
    "claim_final",
    `${id} is ${state}, which is final. Add a new claim instead.`,
  );
}

/** The claim that now stands for this one, at the end of any chain of replacements. */
function successorOf(id: string, known: ReadonlyMap<string, ClaimRecord>): string {
  const chain = new Set([id]);
  for (const link of chain) chain.add(known.get(link)?.supersededBy ?? link);
  return [...chain].at(-1) ?? id;
}

function unpinned(predicate: ClaimRecord["while"][number]) {
  if (!("pin" in predicate)) return predicate;
  // The claim is about one commit, even if it was given as a branch that has moved on.
  const fixed = predicate.type === "git_commit_reachable" &&
    predicate.pin && { commit: predicate.pin.id };
  return { ...predicate, ...fixed, pin: undefined };
}

/** An older kind of pin stays while it holds: a new digest would make the dependants stale. */
function withoutPins(predicates: ClaimRecord["while"], context: Context) {
  return inPool(predicates, 1, async (predicate) => {
    const older = definitionOf(predicate).hasOlderPin?.(predicate);
    const stays = older && (await checkPredicate(predicate, context)).result === "PASS";
    return stays ? predicate : unpinned(predicate);
  });
}

/**
 * Says that a claim is true of the evidence as it is now, and pins that. This is the only way back
 * from `stale`, and is for someone who has read the change.
 *
 * @example await revalidateClaim("3f2a", { text: "Auth uses session cookies" })
 */
export function revalidateClaim(
  id: string,
  options: ClaimChanges & LookOptions = {},
): Promise<ClaimReport> {
  return withContext(options, async (context) => {
    const { root } = context;
    const stored = readStore(root);
    const known = byId(stored);
    const old = findClaim(known, id);
    assertOpen(old);
    const parents = old.dependsOn?.map((link) => successorOf(link.id, known));
    const text = options.text ?? old.text;
    const { refreshSource } = await import("./rules/place.ts");
    const input = parseClaim({
      id: old.id,
      text,
      confidence: options.confidence ?? old.confidence,
      source: options.source ?? refreshSource(root, old.source, text),
      while: options.while?.map(unpinned) ?? (await withoutPins(old.while, context)),
      dependsOn: options.dependsOn ?? parents?.filter((parent) => parent !== old.id),
    });
    const draft = await draftRecord(input, context);
    const { record, report } = await verify(draft, stored, context);
    if (report.state === "suspect" && old.state === "stale") {
      throw new ClaimError("evidence_unusable", `${old.id} stays stale, because ${report.reason}.`);
    }
    await withLock(root, () => {
      const current = readRecord(root, old.id);
      if (current) assertOpen(current);
      if (current?.pinnedAt !== old.pinnedAt) {
        throw new ClaimError("store_busy", `${old.id} was changed meanwhile. Look at it again.`);
      }
      writeRecords(root, [record]);
    });
    return report;
  });
}

async function retire(
  cwd: string,
  id: string,
  ending: (old: ClaimRecord, known: ReadonlyMap<string, ClaimRecord>) => Partial<ClaimRecord>,
): Promise<ClaimReport> {
  const root = findRoot(cwd);
  // Read first, so that a missing or damaged store is reported as that and not as a lock's error.
  readStore(root);
  return withLock(root, () => {
    const known = byId(readStore(root));
    const old = findClaim(known, id);
    assertOpen(old);
    const record = { ...old, changed: undefined, since: undefined, ...ending(old, known) };
    writeRecords(root, [record]);
    return reportOf(record, record.state, record);
  });
}

/**
 * Retires a claim for good. Claims that depend on it are stale from now on.
 *
 * @example await invalidateClaim("3f2a", { reason: "we dropped JWTs" })
 */
export function invalidateClaim(
  id: string,
  { cwd = process.cwd(), reason = "it was withdrawn" }: { cwd?: string; reason?: string } = {},
): Promise<ClaimReport> {
  return retire(cwd, id, () => ({ state: "invalidated", reason }));
}

/**
 * Retires a claim for good, and names the one that replaces it.
 *
 * @example await supersedeClaim("3f2a", "9c41")
 */
export function supersedeClaim(
  oldId: string,
  newId: string,
  { cwd = process.cwd() }: { cwd?: string } = {},
): Promise<ClaimReport> {
  return retire(cwd, oldId, (old, known) => {
    const next = findClaim(known, newId);
    if (next === old) throw new ClaimError("invalid_claim", "A claim cannot supersede itself.");
    assertOpen(next);
    return { state: "superseded", supersededBy: next.id, reason: `it was replaced by ${next.id}` };
  });
}
