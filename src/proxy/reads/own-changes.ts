import type { Json } from "#core/json.ts";
import { sameJson } from "#core/narrowing/diff.ts";
import { child, isObject } from "#core/pointer.ts";

/**
 * What the model has seen, with the changes that its own write made. A part that had already changed
 * before the write keeps what the model saw, so it still counts as changed.
 */
export function withOwnChanges(seen: Json, before: Json, after: Json): Json {
  return merge(seen, before, after) ?? null;
}

function merge(...sides: (Json | undefined)[]): Json | undefined {
  const [seen, before, after] = sides;
  if (sameJson(before, after)) return seen;
  if (sameJson(seen, before)) return after;
  const at = (step: string) => merge(...sides.map((side) => child(side, step)));
  if (isObject(seen) && isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(seen), ...Object.keys(after)]);
    return Object.fromEntries(
      [...keys].flatMap((key) => {
        const part = at(key);
        return part === undefined ? [] : [[key, part]];
      }),
    );
  }
  // Elements are paired by their place, which is safe only while none has been added or removed.
  const isAsLong = (side: Json | undefined) =>
    Array.isArray(side) && Array.isArray(seen) && side.length === seen.length;
  if (Array.isArray(seen) && sides.every(isAsLong))
    return seen.map((_, index) => at(String(index)) ?? null);
  return seen;
}
