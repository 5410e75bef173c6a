import { CODES } from "./codes.ts";
import { claimName, factName } from "./describe.ts";
import { quote } from "./problem.ts";
import type { DecisionRecord } from "./schemas/audit.ts";
import type { FactRef } from "./schemas/observation.ts";
import type { CauseGroup, DenialCause, Overview } from "./schemas/overview.ts";
import type { TextOf } from "./synced-claim.ts";

type Denied = Pick<DecisionRecord, "changed" | "suspect" | "rule"> & {
  code: NonNullable<DecisionRecord["code"]>;
};

/**
 * What a denial is counted under. Versions are left out, so that plans on any version of a fact fall
 * together. Of several facts a source's is taken, since that is the one that other lineages share.
 */
export function causeOf({ code, changed = [], suspect = [], rule }: Denied): DenialCause {
  const change = changed.find(({ source }) => source) ?? changed[0];
  if (change?.claim) return { reason: "changed", claim: change.claim.id };
  if (change) {
    const { reason, source, key, artifact } = change;
    return key === undefined ? { reason, artifact } : { reason, ...familyOf({ source, key }) };
  }
  const doubted = suspect.find(({ source }) => source) ?? suspect[0];
  if (doubted?.claim) return { reason: "suspect", claim: doubted.claim.id };
  return doubted ? { reason: "suspect", ...familyOf(doubted) } : { reason: code, rule };
}

/** A key for each order, or for each of the proxy's reads, would make each denial a cause of its own. */
function familyOf({ source, key }: FactRef): Pick<DenialCause, "source" | "key"> {
  return source ? { source, key } : { key: key.replace(/:.*/s, ":*") };
}

/** The lineage whose claims a group's cause and latest decision name. */
export function lineageBehind({ latest, lineages }: CauseGroup): string | undefined {
  return latest?.lineage ?? lineages[0]?.name;
}

/** A claim may have been reworded since, and hold again. So it is told as the latest denial found it. */
function describeClaim(id: string, { cause, latest }: CauseGroup, textOf: TextOf): string {
  const isSuspect = cause.reason === "suspect";
  const named = isSuspect ? latest?.suspect : latest?.changed;
  const { revision, why } = named?.find(({ claim }) => claim?.id === id)?.claim ?? {};
  const name = claimName({ id, text: textOf({ id, revision }) });
  if (isSuspect) return `${name} is suspect`;
  return `${name} ${why === undefined ? "has changed" : "no longer holds"}`;
}

/** A group's cause as a clause, such as `"refunds" of source policy changed`. */
export function describeCause(group: CauseGroup, textOf: TextOf): string {
  const { cause } = group;
  const { reason, artifact = "", rule, claim } = cause;
  if (claim !== undefined) return describeClaim(claim, group, textOf);
  const fact = factName(cause);
  switch (reason) {
    case "changed":
      return `${fact} changed`;
    case "read_differs":
      return `${fact} was different when it was read again`;
    case "disputed":
    case "suspect":
      return `${fact} is ${reason}`;
    case "revoked":
      return `${fact} was revoked`;
    case "source_replaced":
      return `${fact} came from an earlier incarnation of that source`;
    case "moved":
      return `${fact} was moved by a fenced effect`;
    case "superseded":
      return `${quote(artifact)} was superseded`;
    case "recovered":
      return "Recovery found work marked stale";
    default:
      return `${CODES[reason].title}${rule === undefined ? "" : `: rule ${quote(rule)}`}`;
  }
}

/** A sentence for each reason why an overview's counts are not whole. */
export function describeGaps({ behind, crowded }: Pick<Overview, "behind" | "crowded">): string[] {
  return [
    behind && "The newest decisions have not been counted yet.",
    crowded &&
      "More lineages were deciding than can be named. Some are not listed, and a key with prefixes counts only those that are.",
  ].filter((sentence) => sentence !== false);
}
