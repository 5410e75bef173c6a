import { digest } from "#core/digest.ts";
import { URL_LIMITS } from "#core/limits.ts";
import type { UrlPin, UrlSpec } from "#core/schemas/url-pin.ts";

const SECOND_MS = 1000;

export const viaOf = (spec: UrlSpec, url: string): string | undefined =>
  url === spec.url ? undefined : digest("url", url);
const sendable = (value: string) =>
  value.length <= URL_LIMITS.validatorChars && /^[\x20-\x7e]+$/.test(value);

/** An HTTP date is in GMT, also in the old form that does not say so. */
const timeOf = (date: string) => Date.parse(/:\d\d \d{4}$/.test(date) ? `${date} GMT` : date);

/** The validator of this predicate's kind in an answer, if there is one that can be trusted. */
export function validatorOf(
  spec: UrlSpec,
  { response, url }: { response: Response; url: string },
  now: number,
): Omit<UrlPin, "digest"> | undefined {
  const from = viaOf(spec, url);
  const place = from ? { via: from } : {};
  const etag = response.headers.get("etag") ?? "";
  // `If-None-Match: *` matches whatever is there.
  if (spec.type === "url_etag" && sendable(etag) && etag !== "*") return { etag, ...place };
  const lastModified = response.headers.get("last-modified") ?? "";
  const served = Date.parse(response.headers.get("date") ?? "") || now;
  // A page read in the second it was written can change again under the same date.
  const atRest = served - timeOf(lastModified) >= SECOND_MS;
  const usable = spec.type === "url_last_modified" && sendable(lastModified) && atRest;
  return usable ? { lastModified, ...place } : undefined;
}

/** A validator means something only to the address that gave it, so no other hop is asked. */
export function conditionFor(spec: UrlSpec, pin: UrlPin, url: string): Record<string, string> {
  // A pin without `at` may be of a stub that refreshes to the page, and a 304 would hide that.
  if (!pin.at || pin.via !== viaOf(spec, url)) return {};
  if (spec.type === "url_etag" && pin.etag && sendable(pin.etag)) {
    return { "if-none-match": pin.etag };
  }
  const modified = timeOf(pin.lastModified ?? "");
  if (spec.type === "url_last_modified" && !Number.isNaN(modified)) {
    // Some servers write dates in a form that they refuse to read.
    return { "if-modified-since": new Date(modified).toUTCString() };
  }
  return {};
}

/** Whether a 304 is about the pinned page. A page rolled back to an older date gets a 304 too. */
export function confirms(pin: UrlPin, headers: Headers): boolean {
  const etag = headers.get("etag");
  if (pin.etag && etag) return bareTag(etag) === bareTag(pin.etag);
  const lastModified = headers.get("last-modified");
  return !pin.lastModified || !lastModified || timeOf(lastModified) === timeOf(pin.lastModified);
}

/** Proxies weaken a tag, or add the compression to it. */
const bareTag = (etag: string) => etag.replace(/^W\/|-(gzip|br|zstd|deflate)(?="?$)/g, "");
