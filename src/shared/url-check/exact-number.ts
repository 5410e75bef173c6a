import type { Json } from "#core/json.ts";

/** Stands for a number that a double cannot hold, such as the int64 bounds in API descriptions. */
export const exactNumber = (digits: string): Json => ({ $number: digits });
