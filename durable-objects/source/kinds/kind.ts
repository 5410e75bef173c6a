import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Caller } from "#core/access.ts";
import type { Refusal } from "#core/problem.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import type * as S from "#core/schemas/source.ts";
import type { KindName } from "#core/source-kinds.ts";
import type { DeliveryHeaders, Provider } from "#shared/providers/provider.ts";
import type { SourceContext } from "../context.ts";
import type { Secrets, Settings } from "../settings.ts";
import type { Watch } from "../tables.ts";

/** All that is particular to one kind of source. A kind leaves out what it does not do. */
export type SourceKind<Name extends KindName = KindName> = Kind<
  Extract<S.SourceConfig, { kind: Name }>,
  Extract<S.SourceInput, { kind: Name }>
>;

interface Kind<Config, Input> {
  /** Refuses settings that cannot work, before anything is stored. */
  requireUsable?(context: SourceContext, input: Input): void | Promise<void>;
  /** Splits a request into settings and secrets. `before` is given if the source was of this kind. */
  split(
    context: SourceContext,
    input: Input,
    before: Settings<Config> | undefined,
  ): { config: Config; webhookSecret?: string | undefined } & Omit<Secrets, "webhook">;
  /** Whether two settings watch different things, so that no fact of one holds for the other. */
  pointsElsewhere?(before: Config, after: Config): boolean;
  /** Runs in the transaction that changes the settings, if the facts carry over. */
  reconfigured?(context: SourceContext, before: Config, after: Config): void;
  /** What the source watches, for lists and history. It must hold no secret. */
  watches?(config: Config): string | undefined;
  /** The fields of the watch that any change of settings resets. */
  resets?: Watch;
  /** Its own tables. They are emptied with the watch. */
  tables?: SQLiteTable[];
  /** Corrects the times that it has stored, after the clock went back. Runs in a transaction. */
  redate?(context: SourceContext, byMs: number): void;

  read(
    context: SourceContext,
    input: S.ReadInput,
    reader: Reader,
  ): Observation[] | Promise<Observation[]>;
  status?(
    context: SourceContext,
    config: Config,
  ): Partial<Pick<S.SourceStatus, "head" | "gaps" | "advice">>;
  /** Looks at what the source watches, and stores nothing yet. `readerAt` is a commit that a reader saw. */
  check?(context: SourceContext, config: Config, readerAt?: string): Promise<Check>;
  /** Takes a caller's word for the head: after a check, or in its place if the source cannot make one. Runs in a transaction. */
  acceptHead?(context: SourceContext, head: string): void;
  webhooks?: Webhooks<Config>;
  /** For a kind whose facts callers write. An export holds them, since they cannot be found again. */
  observed?: {
    /** Runs in a transaction, as does `restoreFact`. A refusal is returned if what was stored must stay. */
    observe(
      context: SourceContext,
      input: ObservationInput,
    ): Omit<S.SourceObserveAnswer, keyof S.Settlement> | Refusal;
    exportFacts(
      context: SourceContext,
      after: number,
      limit: number,
    ): Pick<S.SourceExport, "facts" | "next">;
    restoreFact(
      context: SourceContext,
      saved: S.SourceExport["facts"][number],
      field: string,
    ): void;
  };
}

export interface Reader {
  caller: Caller;
  /** Checks the source now, or waits for the check that is under way. */
  check(at?: string): Promise<void>;
}

/** What one look at a page or a repository found. */
export interface Check {
  /** Why it could not tell. */
  reason: string | undefined;
  pausedUntil: number | undefined;
  /** Stores the findings. Runs in a transaction, and only if no later check has ended first. */
  apply(): void;
}

export interface Webhook {
  headers: DeliveryHeaders;
  text: string;
  /** False if `text` is only the start of the body. */
  whole: boolean;
}

export interface Webhooks<Config = S.SourceConfig> {
  /** How much of a body is kept to be read. All of it is verified. */
  keptBytes: number;
  /** Who signs them. */
  provider(config: Config): Provider;
  /** Takes a genuine webhook, in a transaction. A refusal is returned, so that what was stored stays. */
  take(context: SourceContext, webhook: Webhook, config: Config): S.WebhookOutcome | Refusal;
}
