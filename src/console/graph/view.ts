import { StillholdsError } from "#client/error.ts";
import type { Artifact, CallOptions, FactRef, GraphPage, Lineage } from "#client/index.ts";
import { drawingOf, idOf, narrowed } from "./drawing.ts";

const REVISIONS_DRAWN = 60;

export interface Centre {
  around?: string | undefined;
  revision?: number | undefined;
}

export interface View {
  page: GraphPage;
  /** Which part of a large lineage the page is. */
  shows: "trouble" | "newest" | "nearest";
  artifact?: Artifact;
  /** The picked fact and what pins it. Undefined if the lineage has no such fact. */
  ofFact?: GraphPage | undefined;
}

/** The whole lineage if it is small. Otherwise its trouble, or the neighbourhood of what is picked. */
export async function loadView(
  lineage: Lineage,
  centre: Centre,
  fact: FactRef | undefined,
  options: CallOptions,
): Promise<View> {
  if (!fact) return loadAround(lineage, centre, options);
  const [view, ofFact] = await Promise.all([
    loadAround(lineage, centre, options),
    lineage.graph({ ...fact, limit: REVISIONS_DRAWN }, options).catch((error) => {
      if (error instanceof StillholdsError && error.code === "fact_not_found") return undefined;
      throw error;
    }),
  ]);
  const isDrawn = drawingOf(view.page).boxes.some(({ id }) => id === idOf(fact));
  if (isDrawn || !view.page.truncated || !ofFact?.artifacts.length) return { ...view, ofFact };
  return { page: ofFact, shows: "nearest", ofFact };
}

async function loadAround(
  lineage: Lineage,
  { around, revision }: Centre,
  options: CallOptions,
): Promise<View> {
  const limit = REVISIONS_DRAWN;
  if (around === undefined) {
    const page = await lineage.graph({ order: "trouble", limit }, options);
    const isTrouble = page.artifacts.every(
      ({ status, latest, retiredAt }) => status !== "fresh" && !latest && !retiredAt,
    );
    return { page, shows: isTrouble ? "trouble" : "newest" };
  }
  const [newest, artifact] = await Promise.all([
    lineage.graph({ order: "newest", limit }, options),
    lineage.artifacts.get(revision ? { id: around, revision } : around, options),
  ]);
  if (!newest.truncated) return { page: newest, shows: "newest", artifact };
  const page = await lineage.graph({ around, revision: artifact.revision, limit }, options);
  return { page: narrowed(page, artifact), shows: "nearest", artifact };
}
