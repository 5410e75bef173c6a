import * as field from "../schemas/fields.ts";

/** An earlier date is a placeholder, or a counter. It would make its event late, and its change unheard. */
const EARLIEST = Date.UTC(2000, 0, 2);
/** As seconds this would be in the year 5138, and as milliseconds it is in 1973. */
const LEAST_MILLISECONDS = 1e11;
/** RFC 3339, and the looser forms of Ruby and PostgreSQL: `2026-03-01 09:30:00 UTC`, `… +0200`, `…+02`. */
const DATED = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)$/;

/** An RFC 3339 time in milliseconds, keeping the microseconds that `Date.parse` drops. */
export function eventTime(timestamp: string): number {
  return Date.parse(timestamp) + Number(`0.${/\.\d{3}(\d+)/.exec(timestamp)?.[1] ?? 0}`);
}

/** A sender's date in milliseconds. Undefined if it is none, or has no zone and so could be hours off. */
export function timeIn(given: unknown): number | undefined {
  const at = parsed(given);
  return at !== undefined && at >= EARLIEST ? at : undefined;
}

function parsed(given: unknown): number | undefined {
  if (typeof given === "number") return given * (given < LEAST_MILLISECONDS ? 1000 : 1);
  if (typeof given !== "string") return undefined;
  if (/^\d{1,16}(\.\d{1,9})?$/.test(given)) return parsed(Number(given));
  const [, day, time, hours = "+00", minutes = "00"] = DATED.exec(given) ?? [];
  const { data } = field.time.safeParse(`${day}T${time}${hours}:${minutes}`);
  return data === undefined ? undefined : eventTime(data);
}
