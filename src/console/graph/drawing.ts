import type { Edge, FactRef, GraphPage, RevisionRef, Status } from "#client/index.ts";

/** Layout time grows faster than the graph, so what is drawn has bounds of its own. */
const MOST_INPUTS = 40;
const MOST_INPUTS_OF_ONE = 12;
const MOST_ARROWS = 200;
const MOST_DEPENDANTS = 10;

export type Revision = GraphPage["artifacts"][number];

export interface Box {
  id: string;
  of: FactRef | RevisionRef;
  status: string;
  /** A revision's kind, or a fact's version. */
  note: string;
  /** An earlier or retired revision. */
  past: boolean;
  /** How many of its inputs are not drawn. */
  undrawn: number;
}

export interface Arrow {
  id: string;
  from: string;
  to: string;
  status: Status;
  required: boolean;
  /** The version that was pinned, if the fact has left it. */
  pinned: string | undefined;
  narrow: boolean;
}

export interface Drawing {
  boxes: Box[];
  arrows: Arrow[];
}

export const idOf = (thing: FactRef | RevisionRef) =>
  "key" in thing
    ? `fact/${thing.source ?? ""}/${thing.key}`
    : `revision/${thing.revision}/${thing.id}`;

export const inputOf = (edge: Edge): FactRef | RevisionRef =>
  "key" in edge
    ? { source: edge.source, key: edge.key }
    : { id: edge.artifact, revision: edge.revision };

const URGENCY: Record<Status, number> = { stale: 0, suspect: 1, fresh: 2 };
export const byUrgency = (a: Edge, b: Edge) =>
  Number(b.required) - Number(a.required) || URGENCY[a.status] - URGENCY[b.status];

/** Keeps all that a revision rests on, and only its nearest dependants, which would crowd that out. */
export function narrowed(neighbourhood: GraphPage, centre: RevisionRef): GraphPage {
  const known = new Map(neighbourhood.artifacts.map((revision) => [idOf(revision), revision]));
  const above = new Set([idOf(centre)]);
  for (const id of above) {
    for (const edge of known.get(id)?.dependencies ?? []) above.add(idOf(inputOf(edge)));
  }
  let dependants = 0;
  const artifacts = neighbourhood.artifacts.filter(
    (revision) => above.has(idOf(revision)) || ++dependants <= MOST_DEPENDANTS,
  );
  return { ...neighbourhood, artifacts };
}

/** What to draw of a page. Where not all fits, inputs that are stale or suspect come first. */
export function drawingOf({ artifacts, observations }: GraphPage): Drawing {
  const facts = new Map(observations.map((fact) => [idOf(fact), fact]));
  const boxes = new Map<string, Box>();
  for (const { id, revision, status, kind, latest, retiredAt, dependencies } of artifacts) {
    const of = { id, revision };
    const past = latest !== undefined || retiredAt !== undefined;
    const note = retiredAt ? `${kind}, retired` : kind;
    boxes.set(idOf(of), { id: idOf(of), of, status, note, past, undrawn: dependencies.length });
  }
  const edges = artifacts
    .flatMap((child) => child.dependencies.map((edge) => ({ edge, child: boxes.get(idOf(child)) })))
    .sort((a, b) => byUrgency(a.edge, b.edge));

  const arrows = new Map<string, Arrow>();
  const added = new Map<Box, number>();
  for (const { edge, child } of edges) {
    if (!child || arrows.size >= MOST_ARROWS) continue;
    const of = inputOf(edge);
    const from = idOf(of);
    if (!boxes.has(from)) {
      const own = added.get(child) ?? 0;
      if (own >= MOST_INPUTS_OF_ONE || boxes.size >= artifacts.length + MOST_INPUTS) continue;
      added.set(child, own + 1);
      // A fact is missing from the page only when its source was replaced.
      const { status, version } = facts.get(from) ?? { status: "replaced", version: "" };
      const shown =
        "key" in edge ? { status, note: version } : { status: edge.status, note: "open for more" };
      boxes.set(from, { id: from, of, ...shown, past: false, undrawn: 0 });
    }
    child.undrawn--;
    const id = JSON.stringify([from, child.id]);
    const pinned = "key" in edge && edge.status === "stale" ? edge.version : undefined;
    arrows.set(id, {
      id,
      from,
      to: child.id,
      status: edge.status,
      required: edge.required,
      pinned,
      narrow: "key" in edge && edge.narrowing !== undefined,
    });
  }
  return { boxes: [...boxes.values()], arrows: [...arrows.values()] };
}

/** The arrows that explain a box: from a revision up to what spoils it, from a fact down to what it spoils. */
export function trailOf({ arrows }: Drawing, start: string): Set<Arrow> {
  const [near, far] = start.startsWith("fact/")
    ? (["from", "to"] as const)
    : (["to", "from"] as const);
  const trail = new Set<Arrow>();
  const reached = new Set([start]);
  const status = arrows.some(
    (arrow) => arrow[near] === start && arrow.required && arrow.status === "stale",
  )
    ? "stale"
    : "suspect";
  for (const id of reached) {
    for (const arrow of arrows) {
      if (arrow[near] !== id || !arrow.required || arrow.status !== status) continue;
      trail.add(arrow);
      reached.add(arrow[far]);
    }
  }
  return trail;
}
