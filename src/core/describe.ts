import { quote } from "./problem.ts";
import type { Change, RevisionRef } from "./schemas/artifact.ts";
import type { SuspectFact } from "./schemas/observation.ts";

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

/** One change as a clause, such as `"policy" changed from v12 to v13`. */
export function describeChange(change: Change): string {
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
      return `${fact} was read as ${change.version} but is pinned at ${pinned}`;
    case "disputed":
      return `${fact} is disputed: version ${change.version} was seen with two contents`;
    case "revoked":
      return `${fact} was revoked`;
    case "source_replaced":
      return `${fact} came from an earlier incarnation of that source`;
    case "superseded":
      return `${quote(change.artifact ?? "")} was superseded by revision ${change.supersededBy}`;
    case "recovered":
      return "recovery found it marked stale with no cause on record";
  }
}

function sentence(clauses: string[]): string {
  const more = clauses.length > NAMED_IN_A_SENTENCE ? "; and more" : "";
  return `${clauses.slice(0, NAMED_IN_A_SENTENCE).join("; ")}${more}.`;
}

export function describeChanges(changes: Change[]): string {
  return sentence(changes.map(describeChange));
}

export function describeSuspects(facts: SuspectFact[]): string {
  return sentence(
    facts.map((fact) => `${factName(fact)} is suspect (${fact.cause.replace(/\.$/, "")})`),
  );
}
