import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import type { Context } from "./context.ts";
import { checkPredicate } from "./look.ts";
import { definitionOf, type Predicate } from "./predicates/index.ts";
import { type ClaimState, inherit, isBroken, nextState } from "./state.ts";
import { type ClaimRecord, identity, type Source } from "./store/record.ts";
import { byId, inDependencyOrder } from "./store/store.ts";
import { combine, fail, unknown, type Verdict } from "./verdict.ts";

/** A claim and where it stands. */
export interface ClaimReport {
  id: string;
  text: string;
  state: ClaimState;
  reason: string;
  /** The files whose change made it stale. */
  changed: string[];
  /** The commit at which the evidence that changed was pinned. */
  since?: string;
  source?: Source;
  confidence?: number;
  dependsOn?: string[];
  supersededBy?: string;
  pinnedAt: string;
  /** With `base`: it is stale, but not through the changes since then. */
  preexisting?: boolean;
}

export type Verdicts = ReadonlyMap<Predicate, Verdict>;

/** Evaluates the predicates of the claims that can still change state. */
export async function checkAll(
  records: readonly ClaimRecord[],
  context: Context,
  check = checkPredicate,
): Promise<Verdicts> {
  const predicates = records.filter(({ state }) => !isBroken(state)).flatMap((each) => each.while);
  const verdicts = new Map<Predicate, Verdict>();
  const run = async (predicate: Predicate) => {
    verdicts.set(predicate, await check(predicate, context));
    context.options.onProgress?.(verdicts.size, predicates.length);
  };
  const isLocal = (predicate: Predicate) => definitionOf(predicate).follows === "files";
  // Slow predicates queue for the workers by themselves, and must not hold up the others.
  await Promise.all([
    inPool(predicates.filter(isLocal), CLAIM_LIMITS.localChecks, run),
    ...predicates.filter((predicate) => !isLocal(predicate)).map(run),
  ]);
  return verdicts;
}

export function reportOf(
  record: ClaimRecord,
  state: ClaimState,
  why: Partial<Verdict>,
): ClaimReport {
  return {
    id: record.id,
    text: record.text,
    state,
    reason: why.reason ?? `it was marked ${state}`,
    changed: why.changed?.slice(0, CLAIM_LIMITS.changedFiles) ?? [],
    since: why.since,
    source: record.source,
    confidence: record.confidence,
    dependsOn: record.dependsOn?.map(({ id }) => id),
    supersededBy: record.supersededBy,
    pinnedAt: record.pinnedAt,
  };
}

/** Applies verdicts and dependencies to claims. */
export function settle(
  records: readonly ClaimRecord[],
  verdictsOf: (record: ClaimRecord) => Verdict[],
): Map<string, ClaimReport> {
  const known = byId(records);
  const reports = new Map<string, ClaimReport>();
  const inherited = ({ id, digest }: { id: string; digest: string }): Verdict => {
    const [parent, report] = [known.get(id), reports.get(id)];
    if (!parent || !report) return unknown(`it depends on ${id}, which is not in the store`);
    // Without this, revalidating before anyone ran a check would hide the change from dependants.
    const moved = !isBroken(report.state) && identity(parent) !== digest;
    return moved
      ? fail(`it depends on ${id}, which now rests on other evidence`)
      : inherit(id, report.state);
  };
  for (const record of inDependencyOrder(records)) {
    if (isBroken(record.state)) {
      reports.set(record.id, reportOf(record, record.state, record));
      continue;
    }
    const verdict = combine([...verdictsOf(record), ...(record.dependsOn ?? []).map(inherited)]);
    reports.set(record.id, reportOf(record, nextState(record.state, verdict.result), verdict));
  }
  return reports;
}

export const verdictsIn = (verdicts: Verdicts) => (record: ClaimRecord) =>
  record.while.map((predicate) => verdicts.get(predicate) ?? unknown("it was not checked"));

/** The given claims and all that they depend on, however indirectly. */
export function withAncestors(ids: Iterable<string>, known: ReadonlyMap<string, ClaimRecord>) {
  const wanted = new Set(ids);
  const records: ClaimRecord[] = [];
  for (const id of wanted) {
    const record = known.get(id);
    if (record) records.push(record);
    for (const link of record?.dependsOn ?? []) wanted.add(link.id);
  }
  return records;
}

/** The record of a claim that a check found stale. It holds no time, so that branches agree. */
export function asStale(record: ClaimRecord, { reason, changed, since }: ClaimReport): ClaimRecord {
  return {
    ...record,
    state: "stale",
    reason,
    changed: changed.length ? changed : undefined,
    since,
  };
}
