/**
 * A wait that starts at `firstMs`, doubles with each retry, and stops growing at `longestMs`.
 *
 * @example [0, 1, 2, 3].map((retry) => backoffMs(retry, 200, 1000)) // 200, 400, 800, 1000
 */
export function backoffMs(retry: number, firstMs: number, longestMs = Infinity): number {
  return Math.min(firstMs * 2 ** retry, longestMs);
}

/** Between half of a wait and all of it, as `random` goes from 0 to 1. */
export function jittered(waitMs: number, random: number): number {
  return Math.round((waitMs * (1 + random)) / 2);
}
