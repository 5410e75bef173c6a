import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { digest } from "#core/digest.ts";
import type { Json } from "#core/json.ts";
import { URL_LIMITS } from "#core/limits.ts";
import type { UrlPin, UrlPorts, UrlSpec } from "#core/schemas/url-pin.ts";
import { Unreadable } from "#core/unreadable.ts";
import { discard, eachChunk } from "../body.ts";
import { readContent } from "./content.ts";
import { describeFailure, follow, type Page } from "./follow.ts";
import { resourceOf, strayReason } from "./landing.ts";
import { retryAt } from "./retry-after.ts";
import { conditionFor, confirms, validatorOf } from "./validators.ts";

/** Answers to a conditional request after which only the whole page can tell. */
const CONDITION_FAILED = new Set([304, 400, 412]);

export type UrlReading =
  /** `note` says when the body's hash stands in for a validator. `value` comes with `keepValue`. */
  | { outcome: "read"; pin: UrlPin; note?: string; value?: Json }
  | { outcome: "gone"; reason: string }
  | { outcome: "unknown"; reason: string; retryAt?: number };

/**
 * Reads a URL once, conditionally if there is an earlier pin. It never throws.
 *
 * @example await readUrl({ type: "url_etag", url }, undefined, { fetch, now: Date.now, signal })
 */
export async function readUrl(
  spec: UrlSpec,
  pinned: UrlPin | undefined,
  ports: UrlPorts,
): Promise<UrlReading> {
  try {
    return await read(spec, pinned, ports);
  } catch (error) {
    const reason = describeFailure(error, ports.signal);
    const wait = error instanceof Unreadable && error.retryAt ? { retryAt: error.retryAt } : {};
    return { outcome: "unknown", reason, ...wait };
  }
}

async function read(
  spec: UrlSpec,
  pinned: UrlPin | undefined,
  ports: UrlPorts,
  conditional = true,
): Promise<UrlReading> {
  const headersFor = (url: string) =>
    pinned && conditional ? conditionFor(spec, pinned, url) : {};
  const trusted = URL.canParse(spec.url) ? new URL(spec.url).origin : "";
  const page = await follow(
    { url: spec.url, trusted, headersFor, html: spec.pointer === undefined },
    ports,
  );
  const refuseStray = (found?: string) => {
    const reason = strayReason(spec, pinned, page, found);
    if (reason) throw new Unreadable(reason);
  };
  const { status, headers } = page.response;
  if (status === 200 || status === 203) {
    const { pin, ...rest } = await digestPage(spec, page, ports).catch((error) => {
      // That it is another page says more than that a selector finds nothing in it.
      if (error instanceof Unreadable && !error.retryAt) refuseStray();
      throw error;
    });
    refuseStray(pin.digest);
    return { outcome: "read", pin: { ...pin, at: resourceOf(spec, page.url) }, ...rest };
  }
  await discard(page.response);
  if (pinned && Object.keys(headersFor(page.url)).length > 0) {
    if (status === 304 && confirms(pinned, headers)) return { outcome: "read", pin: pinned };
    if (CONDITION_FAILED.has(status)) return read(spec, pinned, ports, false);
  }
  const reason = `the server answered ${status}`;
  if (status !== 404 && status !== 410) throw new Unreadable(reason, retryAt(headers, ports.now()));
  refuseStray();
  return { outcome: "gone", reason };
}

async function digestPage(
  spec: UrlSpec,
  page: Page,
  ports: UrlPorts,
): Promise<{ pin: UrlPin; note?: string; value?: Json }> {
  if (spec.type === "url_content") {
    const { digest, ...kept } = await readContent(spec, page, ports);
    return { pin: { digest }, ...kept };
  }
  const hash = sha256.create();
  await eachChunk(page.response, URL_LIMITS.bodyBytes, (chunk) => hash.update(chunk));
  const validator = validatorOf(spec, page, ports.now());
  const pin = { digest: digest("url-body", bytesToHex(hash.digest())), ...validator };
  if (validator) return { pin };
  const missing = spec.type === "url_etag" ? "ETag" : "Last-Modified";
  const note = `the server sends no usable ${missing}, so the hash of the body is compared`;
  return { pin, note };
}
