import type { RevisionRef } from "#client/index.ts";
import { idOf, type Revision } from "./drawing.ts";

export interface Mending {
  /** Inputs before what is built on them. */
  redo: (RevisionRef & { action: string })[];
  keep: RevisionRef[];
  /** Neither stale nor verified. */
  doubtful: RevisionRef[];
  /** Stale inputs beyond the neighbourhood, whose own inputs are not known here. */
  beyond: RevisionRef[];
}

/** The part of the reconciliation plan that one stale revision needs, from its neighbourhood. */
export function mendingOf(start: RevisionRef, neighbourhood: Revision[]): Mending {
  const known = new Map(neighbourhood.map((revision) => [idOf(revision), revision]));
  const mending: Mending = { redo: [], keep: [], doubtful: [], beyond: [] };
  const seen = new Set<string>();
  const visit = (ref: RevisionRef, status: string) => {
    if (seen.has(idOf(ref))) return;
    seen.add(idOf(ref));
    const revision = known.get(idOf(ref));
    if (status === "suspect") mending.doubtful.push(ref);
    else if (status === "fresh") {
      if (!revision?.retiredAt) mending.keep.push(ref);
    } else if (!revision) mending.beyond.push(ref);
    else if (revision.latest)
      visit({ id: ref.id, revision: revision.latest.revision }, revision.latest.status);
    else {
      for (const edge of revision.dependencies) {
        if ("artifact" in edge && edge.required)
          visit({ id: edge.artifact, revision: edge.revision }, edge.status);
      }
      mending.redo.push({ ...ref, action: revision.action });
    }
  };
  const { latest, retiredAt } = known.get(idOf(start)) ?? {};
  // Nobody redoes a revision that has been replaced or retired.
  if (!latest && !retiredAt) visit({ id: start.id, revision: start.revision }, "stale");
  return mending;
}
