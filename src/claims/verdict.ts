/** What a predicate answers. UNKNOWN means that it could not look: neither a pass nor a change. */
export type Result = "PASS" | "FAIL" | "UNKNOWN";

export interface Verdict {
  result: Result;
  reason: string;
  /** The files that differ from the pin, where they can be named. */
  changed?: string[];
  /** The commit at which the evidence was pinned. */
  since?: string;
}

export const pass = (reason = "the evidence holds"): Verdict => ({ result: "PASS", reason });
export const unknown = (reason: string): Verdict => ({ result: "UNKNOWN", reason });
export const fail = (reason: string, changed: string[] = []): Verdict => ({
  result: "FAIL",
  reason,
  changed,
});

/**
 * One verdict for several: FAIL beats UNKNOWN, which beats PASS. No verdict at all is UNKNOWN.
 *
 * @example combine([pass(), unknown("offline")]).result // "UNKNOWN"
 */
export function combine(verdicts: readonly Verdict[]): Verdict {
  if (verdicts.length === 1 && verdicts[0]) return verdicts[0];
  for (const result of ["FAIL", "UNKNOWN", "PASS"] as const) {
    const worst = verdicts.filter((verdict) => verdict.result === result);
    if (worst.length === 0) continue;
    return {
      result,
      reason: [...new Set(worst.map(({ reason }) => reason))].join("; "),
      changed: [...new Set(worst.flatMap(({ changed = [] }) => changed))],
      since: worst.find(({ since }) => since)?.since,
    };
  }
  return unknown("there is no evidence to check");
}
