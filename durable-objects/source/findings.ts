import { digest } from "#core/digest.ts";
import { type FactState, suspect, type Transition } from "#core/fact.ts";

/** What a source has found out by itself about a fact. Checks are put in order before they get here. */
export type Finding =
  | { is: "read"; version: string; digest: string; anew?: boolean }
  | { is: "gone"; cause: string }
  | { is: "unknown"; cause: string };

/** The content of a fact that no check has read yet. The first reading raises the generation. */
export const UNREAD = { version: "unread", digest: digest("unread", null) };

/** What a finding makes of a fact. `since` is when the check began, and `maxAgeMs` how long it lasts. */
export function applyFinding(
  fact: FactState | undefined,
  finding: Finding,
  { since, now, maxAgeMs }: { since: number; now: number; maxAgeMs: number | null },
): Transition {
  const generation = (fact?.generation ?? 0) + 1;
  const confirmed = {
    state: "current",
    observedAt: since,
    validForMs: maxAgeMs,
    doubtAt: maxAgeMs === null ? null : since + maxAgeMs,
    cause: null,
  } as const;
  if (finding.is === "read") {
    if (fact?.digest === finding.digest && fact.state !== "revoked" && !finding.anew) {
      const same = fact.state === "current" && fact.doubtAt === confirmed.doubtAt;
      return same
        ? { kind: "unchanged", fact }
        : { kind: "confirmed", fact: { ...fact, ...confirmed } };
    }
    const next = { version: finding.version, digest: finding.digest, generation, ...confirmed };
    return { kind: fact ? "changed" : "created", fact: next };
  }
  const { cause } = finding;
  if (!fact)
    return { kind: "created", fact: suspect({ ...UNREAD, generation, ...confirmed }, cause, now) };
  if (fact.state === "revoked") return { kind: "unchanged", fact };
  // A page that was never there has not gone.
  if (finding.is === "gone" && fact.digest !== UNREAD.digest) {
    const gone = { generation, state: "revoked", observedAt: since, doubtAt: null, cause } as const;
    return { kind: "revoked", fact: { ...fact, ...gone } };
  }
  if (fact.state === "current") return { kind: "suspect", fact: suspect(fact, cause, now) };
  return fact.cause === cause
    ? { kind: "unchanged", fact }
    : { kind: "suspect", fact: { ...fact, cause } };
}
