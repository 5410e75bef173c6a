import { isStrongEtag } from "#core/fencing/wire.ts";

/**
 * The headers for a GET of a record. A proxy that compresses an answer, as Cloudflare does, makes
 * its ETag weak, and a weak one is no token. `no-transform` tells it not to.
 *
 * @example return Response.json(order, { headers: etagHeaders(`"${order.version}"`) });
 */
export function etagHeaders(etag: string): { etag: string; "cache-control": string } {
  if (isStrongEtag(etag)) return { etag, "cache-control": "no-store, no-transform" };
  throw new TypeError('etagHeaders needs a strong ETag with its quotes, such as `"41"`.');
}
