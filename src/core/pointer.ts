import type { Json } from "./json.ts";

/**
 * The steps of a JSON Pointer (RFC 6901), plain or as a URL fragment. Nothing if it is neither.
 *
 * @example parsePointer("/paths/~1orders/get") // ["paths", "/orders", "get"]
 */
export function parsePointer(pointer: string): string[] | undefined {
  const plain = pointer.startsWith("#") ? decodeFragment(pointer.slice(1)) : pointer;
  if (plain === "") return [];
  if (!plain.startsWith("/") || /~(?![01])/.test(plain)) return undefined;
  return plain
    .slice(1)
    .split("/")
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function decodeFragment(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** One step into a value. Inherited properties and an array's `length` are not there. */
export function child(value: Json | undefined, step: string): Json | undefined {
  if (Array.isArray(value)) return /^(0|[1-9]\d*)$/.test(step) ? value[Number(step)] : undefined;
  return isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}

export function isObject(value: Json | undefined): value is { [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
