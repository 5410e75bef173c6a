import { canonicalJson } from "../digest.ts";
import { SOURCE_LIMITS } from "../limits.ts";
import { invalidField } from "../problem.ts";
import type { SourceConfig, SourceInput, UrlConfig } from "../schemas/source.ts";
import type { UrlSpec } from "../schemas/url-pin.ts";

/** Covers a Cron that runs once a minute, late. */
const CRON_SLACK_MS = 3 * 60_000;

export interface Secrets {
  /** Newest first. The current one has no end. */
  webhook: { secret: string; until: number | null }[];
  token?: string | undefined;
  headers?: Record<string, string> | undefined;
}

export const specOf = ({ predicate, url, selector, pointer }: UrlConfig): UrlSpec => ({
  type: predicate,
  url,
  selector,
  pointer,
});

/** How often Cron checks a source. Nothing if it does not. */
export function periodOf(config: SourceConfig | null, secrets: Secrets): number | undefined {
  const polled = config?.kind === "url" || (config?.kind === "github" && secrets.token);
  return polled ? (config.everyMs ?? SOURCE_LIMITS.defaultEveryMs) : undefined;
}

/** How long a confirmation lasts. By default a polled source may miss one check. */
export function maxAgeOf(config: SourceConfig, secrets: Secrets): number | null {
  const everyMs = periodOf(config, secrets);
  return config.maxAgeMs ?? (everyMs === undefined ? null : 2 * everyMs + CRON_SLACK_MS);
}

/** Whether two settings watch different things, so that no fact of one holds for the other. */
export function pointsElsewhere(before: SourceConfig, after: SourceConfig): boolean {
  if (before.kind === "url" && after.kind === "url") {
    return canonicalJson(specOf(before)) !== canonicalJson(specOf(after));
  }
  if (before.kind === "github" && after.kind === "github") {
    const [was, is] = [before, after].map(({ repository }) => repository?.toLowerCase());
    const moved = was !== undefined && (was !== is || before.apiUrl !== after.apiUrl);
    return moved || before.ref !== after.ref;
  }
  return before.kind !== after.kind;
}

/** Splits a request into settings and secrets. A secret left out is kept, but only for its origin. */
export function applyInput(
  input: SourceInput,
  before: { config: SourceConfig | null; secrets: Secrets },
  defaultApiUrl: string,
): { config: SourceConfig; secrets: Secrets } {
  const webhook = before.config?.kind === input.kind ? before.secrets.webhook : [];
  if (input.kind === "url") {
    const { headers, ...config } = input;
    const kept = before.config?.kind === "url" && sameOrigin(before.config.url, config.url);
    return {
      config,
      secrets: { webhook, headers: headers ?? (kept ? before.secrets.headers : {}) },
    };
  }
  if (input.kind === "push") {
    const { webhookSecret: _, ...config } = input;
    return { config, secrets: { webhook } };
  }
  const { webhookSecret: _, token: given, ...rest } = input;
  const config = { ...rest, ref: fullRef(rest.ref), apiUrl: rest.apiUrl ?? defaultApiUrl };
  const kept = before.config?.kind === "github" && before.config.apiUrl === config.apiUrl;
  const token = given === undefined && kept ? before.secrets.token : (given ?? undefined);
  if (token && !config.repository) throw invalidField("repository", "is needed to use a token");
  return { config, secrets: { webhook, token } };
}

/** Makes a secret the current one. Older ones work until `overlapUntil` at the latest. */
export function rotate(
  { kind }: SourceConfig,
  secrets: Secrets,
  secret: string,
  overlapUntil: number,
): Secrets {
  if (kind === "push" && !STANDARD_SECRET.test(secret)) {
    throw invalidField("webhookSecret", "must be whsec_ and then 24 to 64 bytes in base64");
  }
  const older = secrets.webhook
    .filter((old) => old.secret !== secret)
    .slice(0, SOURCE_LIMITS.oldSecrets)
    .map((old) => ({ ...old, until: Math.min(old.until ?? Infinity, overlapUntil) }));
  return { ...secrets, webhook: [{ secret, until: null }, ...older] };
}

export function liveSecrets({ webhook }: Secrets, now: number): string[] {
  return webhook.filter(({ until }) => until === null || until > now).map(({ secret }) => secret);
}

const sameOrigin = (one: string, other: string) => new URL(one).origin === new URL(other).origin;

/** `main` is short for `refs/heads/main`. */
export function fullRef(ref: string): string {
  return ref.startsWith("refs/") ? ref : `refs/heads/${ref}`;
}

export const STANDARD_SECRET =
  /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
