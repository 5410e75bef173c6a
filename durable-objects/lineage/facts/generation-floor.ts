import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";

/** A new fact starts above this, so that a pin from before a deletion can never match it. */
export function generationFloor(context: LineageContext): number {
  return scalar(context, "select generation_floor from remains") ?? 0;
}

export function raiseGenerationFloor(context: LineageContext, to: number): void {
  if (to > generationFloor(context))
    context.sql.exec("insert or replace into remains values (1, ?)", to);
}

/** Call before the lineage's own facts are removed, so that their generations are never used again. */
export function raiseFloorAboveFacts(context: LineageContext): void {
  const highest = scalar(context, "select max(generation) from facts where source = ''");
  raiseGenerationFloor(context, highest ?? 0);
}
