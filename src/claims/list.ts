import { type ClaimReport, settle } from "./evaluate.ts";
import { findRoot } from "./git/locate.ts";
import type { Predicate } from "./predicates/index.ts";
import type { ClaimState } from "./state.ts";
import { readLastCheck } from "./store/last-check.ts";
import type { ClaimRecord } from "./store/record.ts";
import { findClaim, readStore } from "./store/store.ts";
import { pass, unknown } from "./verdict.ts";

function recorded(cwd: string) {
  const root = findRoot(cwd);
  const records = readStore(root);
  const lastCheck = readLastCheck(root);
  const seen = ({ id, pinnedAt }: ClaimRecord) => {
    const [checkedPin, doubt] = lastCheck.get(id) ?? [];
    return checkedPin === pinnedAt ? { doubt } : undefined;
  };
  const reports = settle(records, (record) => {
    const last = seen(record);
    if (last) return [last.doubt ? unknown(last.doubt) : pass("it held at the last check")];
    if (record.state === "proposed") return [unknown("it has not passed a check yet")];
    return [pass("it held when it was pinned")];
  });
  for (const record of records) {
    const report = findClaim(reports, record.id);
    if (report.state === "valid" && !seen(record)) report.state = "verified";
  }
  return { records, reports };
}

/**
 * The claims as last recorded. No evidence is looked at: for that, use `checkClaims`.
 *
 * @example listClaims({ state: "stale" })
 */
export function listClaims({
  cwd = process.cwd(),
  state,
}: {
  cwd?: string;
  state?: ClaimState;
} = {}): ClaimReport[] {
  const { records, reports } = recorded(cwd);
  const claims = records.map(({ id }) => findClaim(reports, id));
  return state ? claims.filter((claim) => claim.state === state) : claims;
}

/**
 * One claim as last recorded, with its predicates and pins.
 *
 * @example showClaim("3f2a").while
 */
export function showClaim(
  id: string,
  { cwd = process.cwd() }: { cwd?: string } = {},
): ClaimReport & { while: Predicate[] } {
  const { records, reports } = recorded(cwd);
  const report = findClaim(reports, id);
  return { ...report, while: records.find((record) => record.id === report.id)?.while ?? [] };
}
