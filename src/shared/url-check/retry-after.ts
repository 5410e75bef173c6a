import { URL_LIMITS } from "#core/limits.ts";

/**
 * The time that an answer's `Retry-After` names, in seconds or as a date. A date is read against
 * the server's own `Date`, so that its clock need not agree with ours.
 *
 * @example retryAt(new Headers({ "retry-after": "120" }), 0) // 120_000
 */
export function retryAt(headers: Headers, now: number): number | undefined {
  const text = headers.get("retry-after")?.trim() ?? "";
  const serverNow = Date.parse(headers.get("date") ?? "") || now;
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - serverNow;
  return waitMs > 0 ? now + Math.ceil(Math.min(waitMs, URL_LIMITS.retryAfterMs)) : undefined;
}
