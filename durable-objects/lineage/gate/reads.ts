import { factName } from "#core/describe.ts";
import { digest, versionOfDigest } from "#core/digest.ts";
import { isToken } from "#core/fencing/wire.ts";
import { Refusal } from "#core/problem.ts";
import { factId } from "#core/revision.ts";
import type { Change } from "#core/schemas/artifact.ts";
import type { Read } from "#core/schemas/lease.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import type { LineageContext } from "../context.ts";
import { factById } from "../facts/rows.ts";
import { type Pin, pinsIn } from "../graph/closure.ts";
import { failureOnRead } from "../pins/judge-pins.ts";
import { lastJudged } from "../pins/last-judged.ts";
import { pinRow } from "../pins/rows.ts";
import type { RevisionRow } from "../tables.ts";

/** One change for each read that some pin of the closure does not hold on. It never holds the value. */
export function differingReads(context: LineageContext, row: RevisionRow, reads: Read[]): Change[] {
  if (reads.length === 0) return [];
  const byFact = pinsIn(context, row.id, reads);
  return reads.flatMap((read, index): Change | Change[] => {
    const pins = byFact.get(factId(read));
    if (!pins) {
      throw new Refusal(
        "read_outside_closure",
        `reads.${index}: the revision does not require ${factName(read)}. Check the key, or publish a revision that pins it.`,
      );
    }
    const named = "value" in read ? read.asVersion : read.version;
    const content = "value" in read && named === undefined ? digest("value", read.value) : "";
    const version = named ?? versionOfDigest(content);
    for (const pin of pins) {
      const matchesWhole = named === undefined ? pin.digest === content : pin.version === named;
      const differs = pin.narrowing ? narrowlyDiffers(context, pin, read) : !matchesWhole && {};
      if (!differs) continue;
      return {
        reason: "read_differs",
        source: read.source,
        key: read.key,
        version,
        pinnedVersion: pin.version ?? undefined,
        pinnedGeneration: pin.generation,
        ...differs,
      };
    }
    return [];
  });
}

/**
 * A token that is a fact's version counts as a read of that fact. The change does not name it, since
 * history holds no token. A narrow pin does not rest on a version, so it is left to the other reads.
 */
export function differingToken(
  context: LineageContext,
  row: RevisionRow,
  precondition: BoundPrecondition | null,
): Change[] {
  if (!precondition?.versionedFacts) return [];
  const { versionedFacts: facts, tokenDigest } = precondition;
  const byFact = pinsIn(context, row.id, facts);
  return facts.flatMap((fact): Change | Change[] => {
    const other = byFact
      .get(factId(fact))
      ?.find(({ narrowing, version }) => !narrowing && !isToken(version ?? "", tokenDigest));
    if (!other) return [];
    const pinned = {
      pinnedVersion: other.version ?? undefined,
      pinnedGeneration: other.generation,
    };
    return { reason: "read_differs", ...fact, ...pinned };
  });
}

function narrowlyDiffers(
  context: LineageContext,
  pin: Pin,
  read: Read,
): Pick<Change, "narrowing" | "failure"> | false {
  const { generation, narrowing = "", serial } = pin;
  const row = pinRow(context, pin.fact, { generation, narrowing, serial });
  const fact = factById(context, pin.fact);
  // A pin that waits for a value denies as suspect. What it cannot check yet is not called a change.
  const waits = row.judgedTo !== null;
  if ("value" in read) {
    const failure = failureOnRead(context, fact, row, read.value);
    return failure !== undefined && !(waits && failure === "no_value") && { narrowing, failure };
  }
  if (waits && read.version === fact.version) return false;
  return read.version !== lastJudged(context, fact, row)?.version && { narrowing };
}
