import { setTimeout as sleep } from "node:timers/promises";
import { timestamp } from "#core/time.ts";
import {
  judge,
  pinUrl,
  readUrl,
  URL_LIMITS,
  type UrlPin,
  type UrlPorts,
  type UrlReading,
  type UrlSpec,
} from "#shared/url-check/index.ts";
import type { Context } from "./context.ts";
import { cachePer } from "./memo.ts";
import { fail, pass, unknown, type Verdict } from "./verdict.ts";

const readings = cachePer<Promise<UrlReading>>();
const pauses = cachePer<{ until: number }>();

const ports = ({ options }: Context): UrlPorts => ({
  fetch: options.fetch ?? fetch,
  now: Date.now,
  signal: AbortSignal.timeout(URL_LIMITS.timeoutMs),
});

/** Claims with one pin on one page share a request, and a server that says "later" gets no more. */
function read(spec: UrlSpec, pin: UrlPin | undefined, context: Context): Promise<UrlReading> {
  const key = JSON.stringify([spec.type, spec.url, spec.selector, spec.pointer, pin]);
  const origin = URL.canParse(spec.url) ? new URL(spec.url).origin : "";
  const pause = pauses(context.git, origin, () => ({ until: 0 }));
  return readings(context.git, key, () =>
    context.throttle(async () => {
      if (Date.now() < pause.until) {
        const reason = `the server asked not to be called before ${timestamp(pause.until)}`;
        return { outcome: "unknown", reason };
      }
      const reading = await readUrl(spec, pin, ports(context));
      if (reading.outcome === "unknown") pause.until = Math.max(pause.until, reading.retryAt ?? 0);
      return reading;
    }),
  );
}

export async function pinPage(spec: UrlSpec, context: Context): Promise<UrlPin> {
  if (context.options.offline) throw new Error(`${spec.url} cannot be pinned while offline`);
  const pinning = await context.throttle(() => pinUrl(spec, { ...ports(context), sleep }));
  if (!pinning.ok) throw new Error(`${spec.url}: ${pinning.reason}`);
  for (const note of [pinning.note, pinning.volatile]) {
    if (note) context.options.onNote?.(`${spec.url}: ${note}`);
  }
  return pinning.pin;
}

export async function checkPage(spec: UrlSpec, pin: UrlPin, context: Context): Promise<Verdict> {
  const { verdict, reason } = judge(spec, pin, await read(spec, pin, context));
  return { result: verdict, reason: `${spec.url}: ${reason}` };
}

/** The resource that an address leads to, if it can be read. */
export async function landingOf(url: string, context: Context): Promise<string | undefined> {
  const reading = await read({ type: "url_etag", url }, undefined, context);
  return reading.outcome === "read" ? reading.pin.at : undefined;
}

export async function checkPresence(
  url: string,
  at: string | undefined,
  context: Context,
): Promise<Verdict> {
  // No page has an empty digest, so only the address can show that this is the pinned resource.
  const pin = at === undefined ? undefined : { digest: "", at };
  const reading = await read({ type: "url_etag", url }, pin, context);
  if (reading.outcome === "read") return pass();
  const reason = `${url}: ${reading.reason}`;
  return reading.outcome === "gone" ? fail(reason) : unknown(reason);
}
