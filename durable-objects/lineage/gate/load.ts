import { factName } from "#core/describe.ts";
import { Refusal } from "#core/problem.ts";
import { factId } from "#core/revision.ts";
import type { Change, RevisionRef } from "#core/schemas/artifact.ts";
import type { Assurance, Read } from "#core/schemas/lease.ts";
import type { Waiver } from "#core/schemas/observation.ts";
import { remembered } from "#platform/object/remembered.ts";
import type { LineageContext } from "../context.ts";
import { changesIn } from "../graph/changes.ts";
import { needsOf, pinsIn } from "../graph/closure.ts";
import { doubtsIn } from "../graph/doubts.ts";
import { contentOf, refOf, requireRevision } from "../graph/rows.ts";
import type { Need } from "../holds/book.ts";
import { stateOf } from "../state.ts";
import type { ContentRow, RevisionRow } from "../tables.ts";

/** A revision with its content: all that a decision reads of it. */
export interface Subject {
  row: RevisionRow;
  content: ContentRow;
}

const REMEMBERED_CONTENTS = 1000;

/** Contents never change, so they can be kept. A revision's row, with its stale mark, is always read. */
const contents = remembered((_: LineageContext) => new Map<string, ContentRow>());
const nameOf = ({ id, revision }: RevisionRef) => `${revision}/${id}`;

export function subjectOf(context: LineageContext, row: RevisionRow): Subject {
  const known = contents(context);
  const name = nameOf(refOf(row));
  const content = known.get(name) ?? contentOf(context, row);
  if (known.size >= REMEMBERED_CONTENTS) known.clear();
  known.set(name, content);
  return { row, content };
}

/** As {@link needsToDecide}, but reads nothing for a revision known to rest on no source. */
export function needsToLease(context: LineageContext, ref: RevisionRef): Need[] {
  if (contents(context).get(nameOf(ref))?.sources === null) return [];
  return needsToDecide(context, subjectOf(context, requireRevision(context, ref)));
}

/** The holds that a decision needs. Stale is for good, so a stale revision needs none. */
export function needsToDecide(context: LineageContext, { row, content }: Subject): Need[] {
  return row.cause === null ? needsOf(context, content) : [];
}

/** How a revision stands, in the shape that the gate's rules take. `waivers` fills as they run. */
export function standingOf(
  context: LineageContext,
  { row, content }: Subject,
  assurance: Assurance,
  reads: Read[] = [],
) {
  const waivers: Waiver[] = [];
  return {
    waivers,
    artifact: refOf(row),
    fault: stateOf(context).faultDetail ?? undefined,
    changes: () => (row.cause === null ? undefined : changesIn(context, row)),
    differingReads: differingReads(context, row, reads),
    suspects() {
      const doubts = doubtsIn(context, content, { waivable: assurance === "declared" });
      waivers.push(...doubts.waivers);
      return doubts.suspect;
    },
  };
}

function differingReads(context: LineageContext, row: RevisionRow, reads: Read[]): Change[] {
  if (reads.length === 0) return [];
  const pins = pinsIn(context, row.id, reads);
  return reads.flatMap((read, index) => {
    const pin = pins.get(factId(read));
    if (!pin) {
      throw new Refusal(
        "read_outside_closure",
        `reads.${index}: the revision does not require ${factName(read)}. Check the key, or publish a revision that pins it.`,
      );
    }
    if (pin.version === read.version) return [];
    return {
      reason: "read_differs" as const,
      ...read,
      pinnedVersion: pin.version ?? undefined,
      pinnedGeneration: pin.generation,
    };
  });
}
