import * as z from "zod";
import { DIGEST_PATTERN } from "../digest.ts";

export const URL_PREDICATES = ["url_etag", "url_last_modified", "url_content"] as const;
export type UrlPredicate = (typeof URL_PREDICATES)[number];

/** What to watch. `selector` and `pointer` go with `url_content`, one at a time. */
export interface UrlSpec {
  type: UrlPredicate;
  url: string;
  selector?: string | undefined;
  pointer?: string | undefined;
  /** With a pointer: the reading has the value there, and follows no `$ref`. */
  keepValue?: true | undefined;
}

/** What was read. `digest` says whether it changed: the validators merely save a download. */
export const urlPinSchema = z.strictObject({
  digest: z.string().regex(DIGEST_PATTERN),
  etag: z.string().optional(),
  lastModified: z.string().optional(),
  /** A digest of the address that gave the validator, when a redirect led there. */
  via: z.string().regex(DIGEST_PATTERN).optional(),
  /** A digest of the resource that the reading ended at. Pins of version 0.1.0 have none. */
  at: z.string().regex(DIGEST_PATTERN).optional(),
});
export type UrlPin = z.infer<typeof urlPinSchema>;

/** The part of `fetch` that the rules use. */
export type Fetch = (url: string, init: RequestInit & { signal: AbortSignal }) => Promise<Response>;

export interface UrlPorts {
  /** Called once for each hop, with `redirect: "manual"`. */
  fetch: Fetch;
  /** The time, in milliseconds since 1970. */
  now: () => number;
  /** Ends the reading, after `URL_LIMITS.timeoutMs`. */
  signal: AbortSignal;
  /** Sent to the origin of the watched URL, and never to another. */
  headers?: Record<string, string> | undefined;
}
