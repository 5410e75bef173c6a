import { SOURCE_LIMITS } from "#core/limits.ts";
import type { SourceConfig } from "#core/schemas/source.ts";
import { isPolled } from "#core/source-kinds.ts";
import type { WebhookSecret } from "#shared/signatures.ts";

/** Covers a Cron that runs once a minute, late. */
const CRON_SLACK_MS = 3 * 60_000;

export interface Secrets {
  /** Newest first. */
  webhook: WebhookSecret[];
  token?: string | undefined;
  headers?: Record<string, string> | undefined;
}

/** What an operator has set. A source that was deleted has a null `config`. */
export interface Settings<Config = SourceConfig | null> {
  config: Config;
  secrets: Secrets;
}

/** How often Cron checks a source. Undefined if it does not. */
export function periodOf({ config, secrets }: Settings): number | undefined {
  if (!config || !isPolled({ kind: config.kind, secrets })) return undefined;
  return ("everyMs" in config && config.everyMs) || SOURCE_LIMITS.defaultEveryMs;
}

/** How long a confirmation lasts. By default a polled source may miss one check. */
export function maxAgeOf(settings: Settings): number | null {
  const everyMs = periodOf(settings);
  return settings.config?.maxAgeMs ?? (everyMs === undefined ? null : 2 * everyMs + CRON_SLACK_MS);
}

export function sameKind(
  one: Pick<SourceConfig, "kind"> | null,
  other: Pick<SourceConfig, "kind">,
): boolean {
  return one?.kind === other.kind;
}
