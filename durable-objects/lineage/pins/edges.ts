import { factName } from "#core/describe.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { isNarrow } from "#core/narrowing/identity.ts";
import { absentField } from "#core/narrowing/parts.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { LineageContext } from "../context.ts";
import { nameOf } from "../facts/rows.ts";
import { storedValue } from "../facts/values.ts";
import type { FactEdgeRow, FactRow } from "../tables.ts";
import { placePin } from "./judge-pins.ts";
import { type FactInput, pinRow } from "./rows.ts";

/** A revision's one edge to a fact, and the pins that it stands for. */
export interface PlacedEdge {
  edge: Omit<FactEdgeRow, "child">;
  pins: FactInput[];
}

/** Makes an edge of a new revision's pins on each fact, and gives a row to those that need one. */
export function placeEdges(context: LineageContext, inputs: FactInput[]): PlacedEdge[] {
  const byFact = new Map<number, FactInput[]>();
  for (const input of inputs)
    byFact.set(input.fact.id, [...(byFact.get(input.fact.id) ?? []), input]);
  return [...byFact].map(([fact, given]) => {
    const edge = {
      fact,
      generation: Math.max(...given.map((pin) => pin.generation)),
      required: given.some((pin) => pin.required),
    };
    if (given.length === 1 && !given[0]?.narrowing)
      return {
        edge: { ...edge, pins: null },
        pins: given.map((pin) => ({ ...pin, row: undefined })),
      };
    const pins = given.map((pin) => ({ ...pin, row: placePin(context, pin) }));
    for (const pin of pins) requireUsable(context, pin);
    const listed = pins.map(({ row: { generation, narrowing, serial }, required }) => ({
      generation,
      narrowing,
      serial,
      required,
    }));
    return { edge: { ...edge, pins: listed }, pins };
  });
}

function requireUsable(context: LineageContext, pin: FactInput): void {
  if (context.judging.budget.isOverspent) throw tooMuchToJudge();
  // A pin that is carried forward has a `since`, and was accepted when it was first made.
  if (pin.row?.failure !== "field_absent" || pin.since !== undefined) return;
  const value = JSON.parse(storedValue(context, pin.fact, pin.generation) ?? "null");
  const pointer = absentField(value, pin.narrowing?.fields ?? []) ?? "";
  throw new Refusal(
    "invalid_dependency",
    `dependencies: ${factName(nameOf(pin.fact))} has no part ${quote(pointer)} at generation ${pin.generation}. ` +
      "Check the pointer. To pin that a part is absent, use except, or while with has().",
  );
}

export function tooMuchToJudge(): Refusal {
  return new Refusal(
    "invalid_dependency",
    `dependencies: judging the narrow pins takes more than the limit of ${NARROWING_LIMITS.stepsPerRequest} steps. ` +
      "Publish fewer at a time, or simplify their conditions.",
  );
}

/** The pins that a stored edge stands for. */
export function pinsOfEdge(context: LineageContext, fact: FactRow, edge: FactEdgeRow): FactInput[] {
  if (!edge.pins) return [{ fact, generation: edge.generation, required: edge.required }];
  return edge.pins.map((pin) => {
    const row = pinRow(context, fact.id, pin);
    const narrowing = isNarrow(row.terms) ? row.terms : undefined;
    const { generation, required } = pin;
    return { fact, generation, required, narrowing, since: row.since, row };
  });
}
