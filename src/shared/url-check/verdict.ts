import { URL_LIMITS } from "#core/limits.ts";
import { parsePointer } from "#core/pointer.ts";
import type { UrlPin, UrlPorts, UrlSpec } from "#core/schemas/url-pin.ts";
import { refuseUrl } from "./guard.ts";
import { readUrl, type UrlReading } from "./read.ts";

export interface UrlVerdict {
  verdict: "PASS" | "FAIL" | "UNKNOWN";
  reason: string;
  /** With UNKNOWN: the server asked not to be called before this time. */
  retryAt?: number;
}

/** Compares a reading with a pin. Only the content decides, never a validator that moved alone. */
export function judge(spec: UrlSpec, pin: UrlPin, reading: UrlReading): UrlVerdict {
  if (reading.outcome === "unknown") {
    const { outcome: _, ...why } = reading;
    return { verdict: "UNKNOWN", ...why };
  }
  if (reading.outcome === "gone") {
    return { verdict: "FAIL", reason: `the page is gone: ${reading.reason}` };
  }
  const same = reading.pin.digest === pin.digest;
  const reason = `${watched(spec)} ${same ? "is unchanged" : "changed"}`;
  return {
    verdict: same ? "PASS" : "FAIL",
    reason: reading.note ? `${reason} (${reading.note})` : reason,
  };
}

/**
 * Reads a URL and compares it with its pin. It never throws.
 *
 * @example (await checkUrl(spec, pin, { fetch, now: Date.now, signal })).verdict // "PASS"
 */
export async function checkUrl(spec: UrlSpec, pin: UrlPin, ports: UrlPorts): Promise<UrlVerdict> {
  return judge(spec, pin, await readUrl(spec, pin, ports));
}

export type UrlPinning =
  /** `volatile` is advice, set when the page had changed again a moment later. */
  | { ok: true; pin: UrlPin; note?: string; volatile?: string }
  | { ok: false; reason: string; retryAt?: number };

/**
 * Pins a URL. With `sleep` it looks a second time, to notice a page that never stays the same.
 *
 * @example await pinUrl(spec, { fetch, now: Date.now, signal, sleep: timers.setTimeout })
 */
export async function pinUrl(
  spec: UrlSpec,
  ports: UrlPorts & { sleep?: (ms: number) => Promise<unknown> },
): Promise<UrlPinning> {
  const problem = await specProblem(spec);
  if (problem) return { ok: false, reason: problem };
  const { outcome: _, ...first } = await readUrl(spec, undefined, ports);
  if (!("pin" in first)) return { ok: false, ...first };
  if (!ports.sleep) return { ok: true, ...first };
  await ports.sleep(URL_LIMITS.secondLookMs);
  const second = await readUrl(spec, first.pin, ports);
  if (second.outcome !== "read") return { ok: true, ...first };
  const { outcome: __, ...latest } = second;
  if (second.pin.digest === first.pin.digest) return { ok: true, ...latest };
  return { ok: true, ...latest, volatile: volatileAdvice(spec) };
}

/** What to tell someone whose page differs on every reading. */
export function volatileAdvice(spec: UrlSpec): string {
  const narrower = spec.selector ?? spec.pointer;
  const advice = narrower
    ? "choose a narrower selector or pointer"
    : "use url_content with a CSS selector or a JSON Pointer for the part that matters";
  return `${watched(spec)} differs from one reading to the next, perhaps by a timestamp: ${advice}`;
}

/** Says what is wrong with a spec, without calling its URL. */
export async function specProblem(spec: UrlSpec): Promise<string | undefined> {
  const { type, url, selector, pointer } = spec;
  const refusal = refuseUrl(url, { allowPrivate: true });
  if (refusal) return `the URL is refused: ${refusal}`;
  if (selector === undefined && pointer === undefined) return undefined;
  if (type !== "url_content") return `a selector or pointer needs url_content, not ${type}`;
  if (selector !== undefined && pointer !== undefined)
    return "give a selector or a pointer, not both";
  if (selector !== undefined) {
    const problem = (await import("./html-text.ts")).selectorProblem(selector);
    return problem && `the selector is not valid CSS: ${problem}`;
  }
  if (parsePointer(pointer ?? "")) return undefined;
  return "the pointer must start with /, and write a / inside a name as ~1: /paths/~1orders/get";
}

function watched({ selector, pointer }: UrlSpec): string {
  if (selector !== undefined) return `the text under ${selector}`;
  return pointer ? `the value at ${pointer}` : "the page";
}
