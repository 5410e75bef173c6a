import { canonicalJson, valueVersion } from "#core/digest.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import { jsonValue } from "#core/schemas/fields.ts";
import { specOf, type UrlConfig } from "#core/schemas/source.ts";
import { abortingAfter } from "#platform/deadline.ts";
import { guardedFetch, requireCallable } from "#platform/outbound.ts";
import {
  readUrl,
  specProblem,
  URL_LIMITS,
  type UrlPin,
  type UrlReading,
  volatileAdvice,
} from "#shared/url-check/index.ts";
import type { SourceContext } from "../../context.ts";
import { describeStored, findFact, raisesGeneration, storeFact } from "../../facts.ts";
import { applyFinding, type Finding, UNREAD } from "../../findings.ts";
import { renewFacts } from "../../renewal.ts";
import { maxAgeOf } from "../../settings.ts";
import type { Check, SourceKind } from "../kind.ts";

declare module "../../tables.ts" {
  interface Watch {
    pin?: UrlPin | undefined;
    /** The resource of the last reading. It outlasts the pin, which other settings reset. */
    landedAt?: string | undefined;
    note?: string | undefined;
    /** Readings in a row that each differed from the one before. */
    restless?: number;
  }
}

const CONTENT_KEY = "content";
/** Changes in a row after which a page is taken to differ on every reading. */
const RESTLESS_READINGS = 2;

/** A page, or a part of one, that Cron checks. It is the source's one fact. */
export const url: SourceKind<"url"> = {
  async requireUsable(context, input) {
    requireCallable(input.url, context.ports.outbound);
    if (input.keepValue && (input.predicate !== "url_content" || input.selector !== undefined)) {
      throw invalidField("keepValue", "is for JSON or YAML: it needs url_content, and no selector");
    }
    const problem = await specProblem(specOf(input));
    if (problem) throw new Refusal("invalid_request", `The source cannot be checked: ${problem}.`);
  },
  split(_, { headers, ...config }, before) {
    // Headers that are left out are kept, but never for another origin.
    const kept = before && new URL(before.config.url).origin === new URL(config.url).origin;
    return { config, headers: headers ?? (kept ? before.secrets.headers : {}) };
  },
  pointsElsewhere: (before, after) =>
    canonicalJson(specOf(before)) !== canonicalJson(specOf(after)),
  // A query may hold a key, so it is left out.
  watches: (config) => config.url.replace(/[?#].*$/s, ""),
  // Other headers may be shown another page, so the old validator proves nothing.
  resets: { pin: undefined },
  async read(context, { keys, at }, reader) {
    if (at !== undefined) throw invalidField("at", "has a meaning for a github source only");
    const other = keys.findIndex((key) => key !== CONTENT_KEY);
    if (other >= 0)
      throw invalidField(`keys.${other}`, `a url source has the one key ${CONTENT_KEY}`);
    const { digest } = findFact(context, CONTENT_KEY) ?? UNREAD;
    if (digest === UNREAD.digest) await reader.check();
    if (findFact(context, CONTENT_KEY)) return describeStored(context, keys);
    throw new Refusal(
      "unavailable",
      `${context.name} was changed during its first reading. Try again.`,
    );
  },
  status({ state }, config) {
    const { note, restless = 0 } = state.watch;
    const advice = [note, restless >= RESTLESS_READINGS && volatileAdvice(specOf(config))];
    return { advice: advice.filter((text) => typeof text === "string") };
  },
  check,
};

async function check(context: SourceContext, config: UrlConfig): Promise<Check> {
  const { ports, state, now: since } = context;
  const { digest } = findFact(context, CONTENT_KEY) ?? UNREAD;
  const known = digest === UNREAD.digest ? undefined : { digest, at: state.watch.landedAt };
  const reading = await abortingAfter(URL_LIMITS.timeoutMs, (signal) =>
    readUrl(specOf(config), state.watch.pin ?? known, {
      fetch: guardedFetch(ports.outbound),
      now: () => context.tick(),
      signal,
      headers: state.secrets.headers,
    }),
  );
  return {
    reason: reading.outcome === "read" ? undefined : reading.reason,
    pausedUntil: reading.outcome === "unknown" ? reading.retryAt : undefined,
    apply() {
      const times = { since, now: context.now, maxAgeMs: maxAgeOf(state) };
      if (
        reading.outcome === "read" &&
        reading.pin.digest === findFact(context, CONTENT_KEY)?.digest
      )
        renewFacts(context, since, times.maxAgeMs);
      const before = findFact(context, CONTENT_KEY);
      const step = applyFinding(before, findingOf(reading), times);
      const kept = keptValue(reading);
      const replaces = reading.outcome === "read" || raisesGeneration(step);
      storeFact(context, CONTENT_KEY, step, replaces ? { value: kept.text } : {});
      if (reading.outcome !== "read") return;
      const differs = step.kind === "changed" && before?.digest !== UNREAD.digest;
      const restless = differs ? (state.watch.restless ?? 0) + 1 : 0;
      context.watch({
        pin: reading.pin,
        landedAt: reading.pin.at,
        note: kept.note ?? reading.note,
        restless,
      });
    },
  };
}

/** A value past the limits is not kept. Its digest still is, so a change is noticed. */
function keptValue(reading: UrlReading): { text: string | null; note?: string } {
  if (reading.outcome !== "read" || reading.value === undefined) return { text: null };
  const trouble = jsonValue.safeParse(reading.value).error?.issues[0]?.message;
  if (!trouble) return { text: canonicalJson(reading.value) };
  return { text: null, note: `the value is not kept (${trouble}): point at a smaller part` };
}

function findingOf(reading: UrlReading): Finding {
  if (reading.outcome === "gone")
    return { is: "gone", cause: `The page is not there: ${reading.reason}.` };
  if (reading.outcome === "unknown") {
    return { is: "unknown", cause: `The page could not be checked: ${reading.reason}.` };
  }
  const { digest } = reading.pin;
  // A kept value has the version that a client makes of the same value.
  return {
    is: "read",
    version: reading.value === undefined ? digest : valueVersion(reading.value),
    digest,
  };
}
