/**
 * The earliest time at which something with this date may have happened. A date that lies ahead
 * shows a clock that is wrong by at least that much, so it is not trusted within as much of now.
 *
 * @example earliestTime(now + 60_000, now) // now - 60_000
 */
export const earliestTime = (date: number, now: number): number => Math.min(date, 2 * now - date);

/** The latest of some times. Minus infinity if there is none. */
export const latest = (...times: (number | null | undefined)[]): number =>
  Math.max(...times.map((time) => time ?? -Infinity));
