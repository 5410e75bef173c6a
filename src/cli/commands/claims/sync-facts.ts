import { printable } from "#claims/errors.ts";
import type { ClaimReport, Verdicts } from "#claims/evaluate.ts";
import { isBroken } from "#claims/state.ts";
import { type ClaimRecord, identity, predicateIdentity } from "#claims/store/record.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import { CLAIM_PREFIX } from "#core/synced-claim.ts";

const CAUSE_CHARS = 500;

/** What the lineage held before the check began, and the terms of this sync. */
export interface Before {
  facts: ReadonlyMap<string, Observation>;
  observedAt: string;
  validForMs: number;
}

/** A claim's own fact, then one for each of its predicates. */
export const keysOf = ({ id, while: predicates }: ClaimRecord) => [
  CLAIM_PREFIX + id,
  ...predicates.map((_, index) => `${CLAIM_PREFIX}${id}/${index + 1}`),
];

/** A reason, and as many as fit of the changed files that it does not name itself. */
function causeOf(reason: string, changed: string[] = []): string | undefined {
  const words = new Set(reason.split(/[\s;,]+/));
  const files = changed.filter((file) => !words.has(file));
  const naming = (named: number) => {
    const more = named < files.length ? ", and more" : "";
    return named > 0 ? `${reason} (${files.slice(0, named).join(", ")}${more})` : reason;
  };
  let named = 0;
  while (named < files.length && printable(naming(named + 1)).length <= CAUSE_CHARS) named++;
  return [...printable(naming(named))].slice(0, CAUSE_CHARS).join("") || undefined;
}

export function doubt(fact: Observation, cause: string): ObservationInput[] {
  const { key, generation: expectedGeneration, status } = fact;
  return status === "current" ? [{ key, status: "suspect", cause, expectedGeneration }] : [];
}

/**
 * A version is the claim's identity and the time of its pin. The time is what lets revalidating
 * replace a revoked fact, and what shows that a checkout is behind.
 */
function versionOf(record: ClaimRecord, broken: boolean, held?: Observation): string | undefined {
  const name = identity(record).slice("sha256:".length, "sha256:".length + 32);
  const [heldName, heldPin = ""] = held?.version.split("@") ?? [];
  // Pinning the same evidence again is no reason to replan. A failure is of the latest pin.
  const same = heldName === name && held?.status !== "revoked";
  if (same && !(broken && record.pinnedAt > heldPin)) return held?.version;
  return record.pinnedAt < heldPin ? undefined : `${name}@${record.pinnedAt}`;
}

/** The writes that bring a claim's facts up to date. They belong in one batch. */
export function observationsFor(
  record: ClaimRecord,
  report: ClaimReport,
  verdicts: Verdicts,
  { facts, observedAt, validForMs }: Before,
): ObservationInput[] {
  const held = facts.get(CLAIM_PREFIX + record.id);
  const version = versionOf(record, isBroken(report.state), held);
  if (version === undefined) {
    return held ? doubt(held, "A checkout with an older pin of this claim was synced.") : [];
  }
  const own = isBroken(report.state) ? "FAIL" : report.state === "suspect" ? "UNKNOWN" : "PASS";
  const readings = [
    { digest: identity(record), result: own, reason: report.reason, changed: report.changed },
    ...record.while.map((predicate) => ({
      digest: predicateIdentity(predicate),
      ...(verdicts.get(predicate) ?? {
        result: "UNKNOWN",
        reason: `the claim is ${report.state}`,
        changed: [],
      }),
    })),
  ];
  const keys = keysOf(record);
  return readings.flatMap(({ digest, result, reason, changed }, index): ObservationInput[] => {
    const key = keys[index] ?? "";
    const { generation = 0, version: heldVersion, status } = facts.get(key) ?? {};
    const isNew = heldVersion !== version;
    if (!isNew && status === "revoked") return [];
    const reading = {
      key,
      version,
      digest,
      observedAt,
      validForMs,
      expectedGeneration: generation,
    };
    if (result === "PASS") return [reading];
    const cause = causeOf(reason, changed);
    const unchecked: ObservationInput = { ...reading, status: "suspect", cause };
    if (result === "UNKNOWN") return [unchecked];
    // Only a fact that exists can be revoked, and its version must say which pin failed.
    const expectedGeneration = generation + (isNew ? 1 : 0);
    return [...(isNew ? [unchecked] : []), { key, status: "revoked", cause, expectedGeneration }];
  });
}
