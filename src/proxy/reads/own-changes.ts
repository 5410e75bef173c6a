import type { Json } from "#core/json.ts";
import { sameJson } from "#core/narrowing/diff.ts";
import { child, isObject } from "#core/pointer.ts";
import type { Readings } from "./again.ts";
import { type Part, partsChanged } from "./change.ts";
import type { Read } from "./memory.ts";
import { isFailure } from "./result.ts";

export interface OwnChange {
  read: Read;
  /** What the model takes the result to be, once it has been told of `parts`. */
  value: Json;
  parts: Part[];
}

/** What changed in these reads across a write. */
export function ownChangesIn(reads: Read[], before: Readings, after: Readings): OwnChange[] {
  return reads.flatMap((read) => {
    const { key, value: seen } = read;
    // A read that was answered while the write was on its way has no other earlier state.
    const [was, now] = [before.has(key) ? before.get(key) : seen, after.get(key)];
    if (seen === undefined || was === undefined || now === undefined) return [];
    const value = withOwnChanges(seen, was, now);
    const parts = partsChanged(seen, value);
    return parts.length > 0 ? [{ read, value, parts }] : [];
  });
}

/**
 * What the model has seen, with the changes that its own write made. A part that had already changed
 * before the write keeps what the model saw, so it still counts as changed.
 */
export function withOwnChanges(seen: Json, before: Json, after: Json): Json {
  // An error has no parts, so it cannot show which of them had changed already.
  if (isFailure(seen) !== isFailure(before)) return seen;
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
