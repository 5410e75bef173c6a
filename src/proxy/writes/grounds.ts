// Which reads a write rests on, and whether they still hold. Nothing here does any I/O.
import { compile } from "#core/cel/expression.ts";
import type { Json } from "#core/json.ts";
import { pointerOf, sameJson } from "#core/narrowing/diff.ts";
import { judge } from "#core/narrowing/judge.ts";
import { absentField, comparedPart, project } from "#core/narrowing/parts.ts";
import { child, parsePointer } from "#core/pointer.ts";
import type { Failure } from "#core/schemas/narrowing.ts";
import { type Use, VARIABLES, type WriteSettings } from "../config/schema.ts";
import { fits } from "../config/tools.ts";
import type { JsonObject } from "../links/packet.ts";
import { type Part, partsChanged } from "../reads/change.ts";
import type { Read } from "../reads/memory.ts";
import { isFailure } from "../reads/result.ts";

/** One read, as one write uses it. */
export interface Ground {
  read: Read;
  pinned: Json;
  use: Use;
  /** The items of a list that the write rests on. Undefined if it rests on the result as one. */
  items: Item[] | undefined;
  variables: JsonObject;
}

interface Item {
  path: string;
  value: Json;
}

export interface Grounds {
  grounds: Ground[];
  /** Required, and not read. */
  unread: Use[];
  /** Read, but too long ago to be checked, or with a tool that can no longer be asked. */
  dropped: Read[];
}

export interface Change {
  ground: Ground;
  parts: Part[];
  failure: Failure;
}

const EVERY_READ: Use = { read: "*" };

/** True, false, or undefined if the condition could not be evaluated. */
export function test(
  kind: keyof typeof VARIABLES,
  text: string,
  variables: JsonObject,
): boolean | undefined {
  const expression = compile(text, VARIABLES[kind]);
  const used = Object.entries(variables).filter(([name]) => expression.uses.has(name));
  const result = expression.evaluate(Object.fromEntries(used));
  return result.ok && typeof result.value === "boolean" ? result.value : undefined;
}

export function groundsOf(
  { restsOn }: WriteSettings,
  effect: JsonObject,
  reads: Read[],
  canRepeat = (_name: string) => true,
): Grounds {
  const found: Grounds = { grounds: [], unread: [], dropped: [] };
  const seen = seenIn(reads);
  for (const use of restsOn ?? [EVERY_READ]) {
    let wasRead = false;
    for (const read of reads) {
      if (!fits(use.read, read.name)) continue;
      const variables = { effect, args: read.args, seen };
      const matches = use.match === undefined || test("match", use.match, variables);
      // A match that cannot be evaluated makes the write rest on the read, but meets no requirement.
      if (matches === false) continue;
      const { value: pinned } = read;
      if (pinned === undefined || !canRepeat(read.name)) {
        if (!found.dropped.includes(read)) found.dropped.push(read);
        continue;
      }
      wasRead ||= matches === true;
      const items = itemsUsed(use, pinned, variables);
      if (items?.length !== 0) found.grounds.push({ read, pinned, use, items, variables });
    }
    if (use.required && !wasRead) found.unread.push(use);
  }
  return found;
}

function seenIn(reads: Read[]): JsonObject {
  const seen = new Map<string, Json[]>();
  for (const { name, args, value } of reads)
    if (value !== undefined) seen.set(name, [...(seen.get(name) ?? []), { args, value }]);
  return Object.fromEntries(seen);
}

/** Undefined, which is stricter, if the result does not have the shape that `items` expects. */
function itemsUsed({ items }: Use, pinned: Json, variables: JsonObject): Item[] | undefined {
  if (!items || isFailure(pinned)) return undefined;
  const { at, id, where } = items;
  const used = itemsAt(pinned, at)?.filter(
    ({ value: item }) =>
      where === undefined || test("where", where, { ...variables, item }) !== false,
  );
  return used?.some(({ value }) => absentField(value, id)) ? undefined : used;
}

/** Here `*` is every element of a list or member of an object. Undefined if a step leads nowhere. */
function itemsAt(value: Json, pointer: string): Item[] | undefined {
  let items: Item[] = [{ path: "", value }];
  for (const step of parsePointer(pointer) ?? []) {
    const below: Item[] = [];
    for (const { path, value } of items) {
      const spreads = step === "*" && typeof value === "object" && value !== null;
      for (const key of spreads ? Object.keys(value) : [step]) {
        const part = child(value, key);
        if (part === undefined) return undefined;
        below.push({ path: path + pointerOf([key]), value: part });
      }
    }
    items = below;
  }
  return items;
}

/** What the write uses of the result. Reading it again after a harmless change often gives the same. */
export function usedPart({ pinned, use, items }: Ground): Json {
  const of = (value: Json) => (use.while === undefined && comparedPart(value, use)) || value;
  if (items) return items.map(({ value }) => of(value));
  return use.items || isFailure(pinned) ? pinned : of(pinned);
}

/** How the read has changed in a way that matters to the write, or undefined if it holds. */
export function changeIn(ground: Ground, now: Json): Change | undefined {
  const { pinned, use, items } = ground;
  if (sameJson(pinned, now)) return undefined;
  if (isFailure(pinned) || isFailure(now) || (use.items && !items))
    return { ground, parts: partsChanged(pinned, now), failure: "parts_differ" };
  if (!use.items || !items) return changeInPart(ground, { path: "", value: pinned }, now);

  const { at, id } = use.items;
  const listed = (itemsAt(now, at) ?? []).map(({ value }) => ({ value, id: project(value, id) }));
  for (const item of items) {
    const own = project(item.value, id);
    const same = listed.filter((other) => sameJson(other.id, own));
    if (same.length === 0)
      return { ground, parts: partsChanged(own, undefined, item.path), failure: "parts_differ" };
    const [change] = same.flatMap(({ value }) => changeInPart(ground, item, value) ?? []);
    if (change) return change;
  }
  return undefined;
}

function changeInPart(
  ground: Ground,
  { path, value: pinned }: Item,
  value: Json,
): Change | undefined {
  const { fields, except, while: condition } = ground.use;
  if (sameJson(pinned, value)) return undefined;
  // The condition is tested apart, since here it can also name the write's arguments.
  const compares = fields || except || condition === undefined;
  let failure = compares ? judge({ fields, except }, pinned, value) : undefined;
  if (!failure && condition !== undefined) {
    const holds = test("while", condition, { ...ground.variables, pinned, value });
    if (holds !== true) failure = holds === false ? "condition_false" : "condition_failed";
  }
  if (!failure) return undefined;
  const [from, to] = [pinned, value].map((side) =>
    failure === "parts_differ" ? comparedPart(side, { fields, except }) : side,
  );
  return { ground, parts: partsChanged(from, to, path), failure };
}
