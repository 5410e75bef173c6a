// The parts of a value that pointers name. In an array, the step `*` stands for every element.

import type { Budget } from "../budget.ts";
import type { Json } from "../json.ts";
import { child, isObject, parsePointer } from "../pointer.ts";
import type { Narrowing } from "../schemas/narrowing.ts";

/** What is left of each pointer that has led to a value. */
type Paths = string[][];

function pathOf(pointer: string): string[] {
  const steps = parsePointer(pointer);
  if (!steps) throw new TypeError(`${JSON.stringify(pointer)} is not a JSON Pointer.`);
  return steps;
}

const endsHere = (paths: Paths) => paths.some((path) => path.length === 0);

function into(paths: Paths, step: string | number, budget: Budget | undefined): Paths {
  budget?.spend(paths.reduce((steps, path) => steps + 1 + (path.length >> 4), 0));
  const leads = ([first]: string[]) =>
    first === String(step) || (first === "*" && typeof step === "number");
  return paths.filter(leads).map((path) => path.slice(1));
}

/**
 * Only these parts of a value, each in its place. An element that has none of them is `{}` under `*`,
 * and `null` before an element that is named by its index. Undefined if the value has none at all.
 *
 * @example project({ total: 9, note: "x" }, ["/total"]) // { total: 9 }
 */
export function project(value: Json, fields: string[], budget?: Budget): Json | undefined {
  const keep = (part: Json | undefined, paths: Paths): Json | undefined => {
    if (part === undefined || paths.length === 0) return undefined;
    if (endsHere(paths)) return part;
    if (Array.isArray(part)) {
      const items = part.map((item, index) => keep(item, into(paths, index, budget)));
      if (paths.some(([first]) => first === "*"))
        return items.map((item) => (item === undefined ? {} : item));
      const length = items.findLastIndex((item) => item !== undefined) + 1;
      return length === 0 ? undefined : items.slice(0, length).map((item) => item ?? null);
    }
    const entries = [...new Set(paths.map(([first = ""]) => first))].flatMap((key) => {
      const kept = keep(child(part, key), into(paths, key, budget));
      return kept === undefined ? [] : [[key, kept] as const];
    });
    return entries.length === 0 ? undefined : Object.fromEntries(entries);
  };
  return keep(value, fields.map(pathOf));
}

/** A value without these parts. An element named by its index becomes `null`, so the rest keep theirs. */
export function omit(value: Json, except: string[], budget?: Budget): Json {
  const strip = (part: Json, paths: Paths): Json => {
    if (paths.length === 0) return part;
    if (endsHere(paths)) return null;
    if (Array.isArray(part)) {
      if (paths.some((path) => path.length === 1 && path[0] === "*")) return [];
      return part.map((item, index) => strip(item, into(paths, index, budget)));
    }
    if (!isObject(part)) return part;
    return Object.fromEntries(
      Object.entries(part).flatMap(([key, item]) => {
        const below = into(paths, key, budget);
        return endsHere(below) ? [] : [[key, strip(item, below)]];
      }),
    );
  };
  return strip(value, except.map(pathOf));
}

/** What `fields` or `except` leave of a value to compare. With neither, that is all of it. */
export function comparedPart(
  value: Json,
  { fields, except }: Narrowing,
  budget?: Budget,
): Json | undefined {
  return fields ? project(value, fields, budget) : omit(value, except ?? [], budget);
}

/** The first of these pointers that names nothing. Under `*`, one element with the part is enough, or none at all. */
export function absentField(value: Json, fields: string[], budget?: Budget): string | undefined {
  const has = (part: Json | undefined, path: string[], depth: number): boolean => {
    budget?.spend(1);
    const step = path[depth];
    if (part === undefined || step === undefined) return part !== undefined;
    if (step !== "*" || !Array.isArray(part)) return has(child(part, step), path, depth + 1);
    return part.length === 0 || part.some((item) => has(item, path, depth + 1));
  };
  return fields.find((pointer) => !has(value, pathOf(pointer), 0));
}
