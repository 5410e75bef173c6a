import {
  type EdgeLabel,
  Graph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from "@dagrejs/dagre";
import type { Drawing } from "./drawing.ts";

export const BOX = { width: 224, height: 62 };
const MARGIN = 32;

export interface Layout {
  width: number;
  height: number;
  /** The centre of each box. */
  centres: Map<string, Point>;
  /** The course of each arrow, from the side of one box to the side of the other. */
  courses: Map<string, Point[]>;
}

/** Changes only when the layout would, so that a new status moves nothing. */
export const shapeOf = ({ boxes, arrows }: Drawing) =>
  JSON.stringify([...boxes, ...arrows].map(({ id }) => id).sort());

/** Inputs on the left, and what was built on them to the right. */
export function layOut({ boxes, arrows }: Drawing): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({
    rankdir: "LR",
    nodesep: 22,
    edgesep: 14,
    ranksep: 76,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  // The library keys plain objects by name, so it is given numbers and never users' text.
  const ids = boxes.map(({ id }) => id).sort();
  const numbers = new Map(ids.map((id, index) => [id, String(index)]));
  const numberOf = (id: string) => numbers.get(id) ?? "";
  for (const id of ids) graph.setNode(numberOf(id), { ...BOX });
  for (const { from, to } of [...arrows].sort((a, b) => (a.id < b.id ? -1 : 1)))
    graph.setEdge(numberOf(from), numberOf(to), {});
  layout(graph);

  const centreOf = (id: string) => {
    const { x = 0, y = 0 } = graph.node(numberOf(id));
    return { x, y };
  };
  const courses = arrows.map(({ id, from, to }): [string, Point[]] => {
    const [start, end] = [centreOf(from), centreOf(to)];
    const { points = [] } = graph.edge(numberOf(from), numberOf(to));
    // Every second point lies in a column of boxes, which the arrow must cross level.
    const crossings = points
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1)
      .flatMap((point) => [beside(point, -1), beside(point, 1)]);
    return [id, [beside(start, 1), ...crossings, beside(end, -1)]];
  });
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    centres: new Map(ids.map((id) => [id, centreOf(id)])),
    courses: new Map(courses),
  };
}

const beside = ({ x, y }: Point, side: 1 | -1) => ({ x: x + (side * BOX.width) / 2, y });

export function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      if (!last) return `M${x} ${y}`;
      const middle = (last.x + x) / 2;
      return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
    })
    .join("");
}

const DIRECTIONS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The box that an arrow key leads to: the nearest in its column, or in the next column that way. */
export function boxTowards({ centres }: Layout, from: string, key: string): string | undefined {
  const [dx, dy] = DIRECTIONS[key] ?? [0, 0];
  const origin = centres.get(from);
  if (!origin) return undefined;
  return [...centres]
    .map(([id, { x, y }]) => ({ id, x: x - origin.x, y: y - origin.y }))
    .filter(({ x, y }) => x * dx > 0 || (x === 0 && y * dy > 0))
    .sort((a, b) => Math.abs(a.x) - Math.abs(b.x) || Math.abs(a.y) - Math.abs(b.y))[0]?.id;
}
