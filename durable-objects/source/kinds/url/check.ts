import type { UrlConfig } from "#core/schemas/source.ts";
import { maxAgeOf, specOf } from "#core/source/config.ts";
import { guardedFetch } from "#platform/outbound.ts";
import { readUrl, URL_LIMITS, type UrlReading } from "#shared/url-check/index.ts";
import type { Check } from "../../check.ts";
import { applyFinding, type Finding, UNREAD } from "../../checked.ts";
import type { SourceContext } from "../../context.ts";
import { findFact, putFact } from "../../facts.ts";

export const CONTENT_KEY = "content";

export async function checkUrl(context: SourceContext, config: UrlConfig): Promise<Check> {
  const { ports, state, now: since } = context;
  const reading = await readUrl(specOf(config), state.watch.pin, {
    fetch: guardedFetch(ports.outbound),
    now: () => context.tick(),
    signal: ports.timeout(URL_LIMITS.timeoutMs),
    headers: state.secrets.headers,
  });
  return {
    reason: reading.outcome === "read" ? undefined : reading.reason,
    pausedUntil: reading.outcome === "unknown" ? reading.retryAt : undefined,
    apply() {
      const before = findFact(context, CONTENT_KEY);
      const times = { since, now: context.now, maxAgeMs: maxAgeOf(config, state.secrets) };
      const step = applyFinding(before, findingOf(reading), times);
      putFact(context, CONTENT_KEY, step);
      if (reading.outcome !== "read") return;
      const differs = step.kind === "changed" && before?.digest !== UNREAD.digest;
      const restless = differs ? (state.watch.restless ?? 0) + 1 : 0;
      context.watch({ pin: reading.pin, note: reading.note, restless });
    },
  };
}

function findingOf(reading: UrlReading): Finding {
  if (reading.outcome === "gone")
    return { is: "gone", cause: `The page is not there: ${reading.reason}.` };
  if (reading.outcome === "unknown") {
    return { is: "unknown", cause: `The page could not be checked: ${reading.reason}.` };
  }
  const { digest } = reading.pin;
  return { is: "read", version: digest, digest };
}
