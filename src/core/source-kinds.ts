import type { SourceConfig } from "./schemas/source.ts";

export type KindName = SourceConfig["kind"];

interface Traits {
  /** Callers write its facts. Any other source finds its own. */
  observed: boolean;
  /** It takes webhooks, and so has a secret. */
  webhooks: boolean;
  /** Whether Cron checks it, given whether it has a token. */
  polled(hasToken: boolean): boolean;
}

/** What a client needs to know of each kind of source. The service's side is in its `kinds/`. */
export const SOURCE_TRAITS: Record<KindName, Traits> = {
  push: { observed: true, webhooks: true, polled: () => false },
  github: { observed: false, webhooks: true, polled: (hasToken) => hasToken },
  url: { observed: false, webhooks: false, polled: () => true },
};

/** Whether Cron checks a source, which can then also be refreshed with no more than its name. */
export function isPolled(source: { kind: KindName; secrets: { token?: unknown } }): boolean {
  return SOURCE_TRAITS[source.kind].polled(Boolean(source.secrets.token));
}
