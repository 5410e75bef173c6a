import { describeDiff } from "./narrowing/diff.ts";
import { quote } from "./problem.ts";
import type { Change, RevisionRef } from "./schemas/artifact.ts";
import type { ClaimNote } from "./schemas/claim.ts";
import type { Failure } from "./schemas/narrowing.ts";
import type { SuspectFact } from "./schemas/observation.ts";
import { asBlamedBy, type TextOf, worded } from "./synced-claim.ts";

const NAMED_IN_A_SENTENCE = 3;

export function revisionName({ id, revision }: RevisionRef): string {
  return `${quote(id)} revision ${revision}`;
}

export function factName({
  source,
  key = "",
}: {
  source?: string | undefined;
  key?: string | undefined;
}): string {
  return source ? `${quote(key)} of source ${source}` : quote(key);
}

export function claimName({ id, text }: ClaimNote): string {
  return `the claim ${text === undefined ? id : quote(text)}`;
}

/** One change as a clause, such as `"policy" changed from v12 to v13: /limit 100 → 50`. */
export function describeChange(change: Change): string {
  const { reason, diff, failure, narrowing, version, pinnedVersion, claim } = change;
  if (claim && (claim.why !== undefined || reason === "revoked"))
    return `${claimName(claim)} no longer holds${claim.why ? `: ${claim.why.replace(/\.$/, "")}` : ""}`;
  if (claim && (reason === "changed" || reason === "superseded"))
    return `${claimName(claim)} has been revalidated since`;
  const why = failure && whyNotHeld(failure, change);
  if (reason === "changed" && why && change.generation === change.pinnedGeneration)
    return `${factName(change)} is as it was read, but ${why.replace("no longer holds", "does not hold")}`;
  // A value that serves as its own version needs no diff beside it.
  const repeats = diff?.every(
    ({ path, from, to }) => !path && from === pinnedVersion && to === version,
  );
  if (!diff || repeats) return why ? `${describeMove(change)}, and ${why}` : describeMove(change);
  // Beside a diff, versions are worth naming only if somebody chose them.
  const isBrief = narrowing ?? [version, pinnedVersion].some((name) => name?.startsWith("sha256:"));
  const move = isBrief ? `${factName(change)} changed` : describeMove(change);
  return `${move}: ${describeDiff(diff)}${why && failure !== "parts_differ" ? `, and ${why}` : ""}`;
}

function whyNotHeld(failure: Failure, change: Change): string {
  const condition = change.while === undefined ? "the pin's condition" : quote(change.while);
  switch (failure) {
    case "parts_differ":
      return "a part that was pinned differed";
    case "field_absent":
      return "the value that was read lacks one of the pin's fields";
    case "condition_false":
      return `${condition} no longer holds`;
    case "condition_failed":
      return `${condition} could not be evaluated to true or false`;
    case "over_budget":
      return "judging the pin took more work than its budget";
    case "no_value":
      return "a version has no value to judge the narrow pin on";
  }
}

function describeMove(change: Change): string {
  const fact = factName(change);
  const pinned = change.pinnedVersion ?? `generation ${change.pinnedGeneration}`;
  switch (change.reason) {
    case "changed":
      if (change.pinnedGeneration === 0)
        return `${fact} was read at a point that its source has left behind or does not know`;
      return change.version === pinned
        ? `${fact} changed and came back to ${pinned}`
        : `${fact} changed from ${pinned} to ${change.version}`;
    case "read_differs":
      if (change.version === undefined)
        return `${fact} is pinned at ${pinned}, which is not the precondition's token`;
      if (change.narrowing && !change.failure)
        return `${fact} was read as ${change.version}, which is not the version that its narrow pin was last judged on`;
      return `${fact} was read as ${change.version} but is pinned at ${pinned}`;
    case "disputed":
      return `${fact} is disputed: version ${change.version} was seen with two contents`;
    case "revoked":
      return `${fact} was revoked`;
    case "source_replaced":
      return `${fact} came from an earlier incarnation of that source`;
    case "superseded":
      return `${quote(change.artifact ?? "")} was superseded by revision ${change.supersededBy}`;
    case "moved":
      return `${fact} was pinned before a fenced effect showed that its record had moved`;
    case "recovered":
      return "recovery found it marked stale with no cause on record";
  }
}

function sentence(clauses: string[]): string {
  const more = clauses.length > NAMED_IN_A_SENTENCE ? "; and more" : "";
  return `${clauses.slice(0, NAMED_IN_A_SENTENCE).join("; ")}${more}.`;
}

/** A claim has several facts, which would each say the same of it. */
export function oncePerClaim<Thing extends { claim?: ClaimNote | undefined }>(
  things: Thing[],
): Thing[] {
  return things.filter(
    ({ claim }, index) =>
      !claim || things.findIndex((other) => other.claim?.id === claim.id) === index,
  );
}

export function describeChanges(changes: Change[]): string {
  return sentence(oncePerClaim(changes).map(describeChange));
}

export function describeSuspects(facts: SuspectFact[]): string {
  return sentence(
    oncePerClaim(facts).map(({ claim, cause, ...fact }) => {
      const name = claim ? claimName(claim) : factName(fact);
      return `${name} is suspect (${cause.replace(/\.$/, "")})`;
    }),
  );
}

export interface Reasons {
  detail?: string | undefined;
  changed?: Change[] | undefined;
  suspect?: SuspectFact[] | undefined;
}

/** A denial's reasons, as they read with the sentence of each claim that they name. */
export function wordedDenial({ detail = "", changed, suspect }: Reasons, textOf: TextOf) {
  const blamed = asBlamedBy(changed ?? [], textOf);
  const changes = changed?.map((change) => worded(change, blamed));
  const suspects = suspect?.map((fact) => worded(fact, textOf));
  return {
    detail: detail
      .replace(describeChanges(changed ?? []), () => describeChanges(changes ?? []))
      .replace(describeSuspects(suspect ?? []), () => describeSuspects(suspects ?? [])),
    changed: changes,
    suspect: suspects,
  };
}
