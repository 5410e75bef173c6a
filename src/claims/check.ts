import { type Context, type LookOptions, withContext } from "./context.ts";
import { messageOf } from "./errors.ts";
import { asStale, type ClaimReport, checkAll, settle, verdictsIn } from "./evaluate.ts";
import { followSentences } from "./rules/follow.ts";
import { CLAIM_STATES, type ClaimState } from "./state.ts";
import { saveLastCheck } from "./store/last-check.ts";
import { withLock } from "./store/lock.ts";
import type { ClaimRecord } from "./store/record.ts";
import { byId, readRecord, readStore, writeRecords } from "./store/store.ts";

export interface CheckOptions extends LookOptions {
  /** Record claims that went stale. Default: true. */
  write?: boolean;
  /** Suspect claims fail the check too. */
  strict?: boolean;
  /** Fail only on claims that the changes since this ref broke. */
  base?: string;
}

/** What `stillholds check --json` prints. */
export interface CheckReport {
  /** False when the command line would exit 1. */
  ok: boolean;
  counts: Record<string, number>;
  claims: ClaimReport[];
}

/** Whether a claim makes a check fail. */
export const isFailing = ({ state, preexisting }: ClaimReport, strict = false) =>
  (state === "stale" && !preexisting) || (strict && state === "suspect");

export function countStates(claims: readonly { state: ClaimState }[]): Record<string, number> {
  const counts = Object.fromEntries(CLAIM_STATES.map((state) => [state, 0]));
  for (const { state } of claims) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** Leaves alone a claim that someone revalidated or retired while the check ran. */
async function recordStale(root: string, found: { record: ClaimRecord; report: ClaimReport }[]) {
  if (found.length === 0) return;
  await withLock(root, () => {
    const untouched = found.filter(
      ({ record }) => JSON.stringify(readRecord(root, record.id)) === JSON.stringify(record),
    );
    writeRecords(
      root,
      untouched.map(({ record, report }) => asStale(record, report)),
    );
  });
}

/** A check, with the records and the verdicts behind it. */
export async function runCheck(options: CheckOptions, context: Context) {
  const { root } = context;
  const records = await followSentences(readStore(root), context);
  const baseline = options.base === undefined ? undefined : await import("./base.ts");
  const base = await baseline?.resolveBase(options.base ?? "", context);
  const verdicts = await checkAll(records, context);
  const reports = settle(records, verdictsIn(verdicts));
  const claims = records.flatMap(({ id }) => reports.get(id) ?? []);
  if (baseline && base) {
    const stale = claims.filter(({ state }) => state === "stale");
    const ids = stale.map(({ id }) => id);
    const excused = await baseline.staleAtBase(ids, byId(records), { base, verdicts }, context);
    for (const claim of stale) claim.preexisting = excused.has(claim.id);
  }
  if (options.write !== false) {
    const found = records.flatMap((record) => {
      const report = reports.get(record.id);
      return report?.state === "stale" && record.state !== "stale" ? { record, report } : [];
    });
    // The verdict matters more than the record of it, and the next check finds the same.
    await recordStale(root, found).catch((error) =>
      options.onNote?.(`The stale claims could not be recorded: ${messageOf(error)}`),
    );
    saveLastCheck(root, claims);
  }
  if (
    claims.some(({ state, source }) => source?.quote && (state === "stale" || state === "suspect"))
  ) {
    (await import("./rules/place.ts")).followSources(root, claims);
  }
  const ok = !claims.some((claim) => isFailing(claim, options.strict));
  const report: CheckReport = { ok, counts: countStates(claims), claims };
  return { report, records, verdicts };
}

/**
 * Checks every claim in the repository's store.
 *
 * @example
 * const { ok, claims } = await checkClaims({ offline: true, write: false });
 * const usable = claims.filter((claim) => claim.state === "valid");
 */
export function checkClaims(options: CheckOptions = {}): Promise<CheckReport> {
  return withContext(options, async (context) => (await runCheck(options, context)).report);
}
