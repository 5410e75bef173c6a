import { HOLD_MARGIN_MS } from "#core/hold.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { HistoryEvent, HistoryPage } from "#core/schemas/history.ts";
import type { Observation, ObservationInput, ObservationPage } from "#core/schemas/observation.ts";
import type * as S from "#core/schemas/source.ts";
import { SOURCE_TRAITS } from "#core/source-kinds.ts";
import { Endpoints } from "./endpoints.ts";
import { StillholdsError } from "./error.ts";
import { everyItem, everyPage } from "./pages.ts";
import { type Reading, toObservation, withGeneration } from "./reading.ts";
import { type ApiRequest, type CallOptions, path, sleep, type Transport } from "./transport.ts";

export interface WriteOptions extends CallOptions {
  /** False resolves as soon as the change is stored, with `settled` as it is then. */
  wait?: boolean | undefined;
}

const SETTLE_POLL_MS = 200;
/** Twice the longest that any hold is honoured. */
const SETTLE_POLLS = (2 * (SOURCE_LIMITS.holdMs + HOLD_MARGIN_MS)) / SETTLE_POLL_MS;
/** For a call that may wait for a page or for GitHub. */
const CHECK_TIMEOUT_MS = SOURCE_LIMITS.githubTimeoutMs + 10_000;

/**
 * Facts that many lineages share. A write resolves once it is settled: from then on no gate, in any
 * lineage, allows the old fact.
 *
 * @example await stillholds.source("policy").set("refund-limit", { version: "v2", value: 50 });
 */
export class Source {
  /** The source's path on the service. */
  readonly base: string;
  readonly endpoints: Endpoints;

  constructor(
    readonly transport: Transport,
    readonly name: string,
  ) {
    this.base = path`/v1/sources/${name}`;
    this.endpoints = new Endpoints(transport, this.base);
  }

  /** Where a sender posts its webhooks. */
  get webhookUrl(): string {
    return this.transport.url + path`/v1/webhooks/${this.name}`;
  }

  /** Adds the source, or replaces its settings. Not retried, as its answer may hold a new secret. */
  put(body: S.SourceInput, options?: WriteOptions): Promise<S.PutAnswer> {
    return this.#write(
      {
        method: "PUT",
        path: this.base,
        body,
        repeatable: SOURCE_TRAITS[body.kind]?.webhooks === false,
      },
      options,
    );
  }

  async status(options?: CallOptions): Promise<S.SourceStatus> {
    return (await this.transport.get<{ source: S.SourceStatus }>(this.base, {}, options)).source;
  }

  /** Reads facts without pinning them. To build on them, use a lineage's `track().source(…)`. */
  async read(
    keys: string[],
    options?: CallOptions & { at?: string | undefined },
  ): Promise<Observation[]> {
    const request = { signal: options?.signal, timeoutMs: CHECK_TIMEOUT_MS };
    const answer = await this.transport.post<S.ReadAnswer>(
      `${this.base}/read`,
      { keys, at: options?.at },
      request,
    );
    return answer.observations;
  }

  /** Every fact, without its value. */
  facts(options?: CallOptions): AsyncGenerator<Observation, void> {
    return everyItem(
      this.transport,
      `${this.base}/observations`,
      {},
      options,
      (page: ObservationPage) => page.observations,
    );
  }

  /** Says what a fact of a `push` source is now. The last write wins. */
  set(key: string, reading: Reading, options?: WriteOptions): Promise<S.SourceObserveAnswer> {
    return this.#overwrite(toObservation(key, reading), options);
  }

  /** The fact could not be checked. Gates deny until it is set again, and nothing goes stale. */
  suspect(key: string, cause?: string, options?: WriteOptions): Promise<S.SourceObserveAnswer> {
    return this.#overwrite({ key, status: "suspect", cause }, options);
  }

  /** Withdraws the fact. All that required it goes stale. */
  revoke(key: string, cause?: string, options?: WriteOptions): Promise<S.SourceObserveAnswer> {
    return this.#overwrite({ key, status: "revoked", cause }, options);
  }

  /** The route as it is, for those who keep generations themselves. */
  observe(body: ObservationInput, options?: WriteOptions): Promise<S.SourceObserveAnswer> {
    return this.#write({ path: `${this.base}/observations`, body }, options);
  }

  /** Checks the page or the repository now. `source.lastCheck` says whether that worked. */
  refresh(body: S.RefreshInput = {}, options?: WriteOptions): Promise<S.RefreshAnswer> {
    return this.#write(
      { path: `${this.base}/refresh`, body, timeoutMs: CHECK_TIMEOUT_MS },
      options,
    );
  }

  /** Waits until the change with this number has settled, or else every change so far. */
  async settled(wanted?: number, options?: CallOptions): Promise<void> {
    let change = wanted;
    for (let poll = 0; poll < SETTLE_POLLS; poll++) {
      const answer = await this.transport.post<S.Settlement>(
        `${this.base}/settle`,
        { change },
        options,
      );
      if (answer.settled) return;
      change = answer.change;
      await sleep(SETTLE_POLL_MS, options?.signal);
    }
    throw new StillholdsError(
      "timeout",
      `Change ${change} of ${this.name} is stored, but has not settled.`,
    );
  }

  rotateSecret(body: S.RotateInput = {}, options?: CallOptions): Promise<S.RotateAnswer> {
    return this.transport.post(`${this.base}/rotate-secret`, body, {
      ...options,
      repeatable: false,
    });
  }

  /** Deletes the source. All that required its facts goes stale. */
  remove(options?: WriteOptions): Promise<S.Settlement> {
    return this.#write({ method: "DELETE", path: this.base }, options);
  }

  /** The pages of an export, each of which `restore` takes. */
  export(options?: CallOptions): AsyncGenerator<S.SourceExport, void> {
    return everyPage(this.transport, `${this.base}/export`, {}, options);
  }

  /** Restores one page of an export, in order. With none, it follows a rollback on the platform. */
  restore(page?: S.SourceExport, options?: WriteOptions): Promise<S.PutAnswer> {
    return this.#write(
      { path: `${this.base}/restore`, body: { page }, repeatable: false },
      options,
    );
  }

  /** Every event after a `seq`, from D1, in order. */
  history(
    { after }: { after?: number | undefined } = {},
    options?: CallOptions,
  ): AsyncGenerator<HistoryEvent, void> {
    return everyItem(
      this.transport,
      `${this.base}/history`,
      { after },
      options,
      (page: HistoryPage) => page.events,
    );
  }

  #overwrite(input: ObservationInput, options: WriteOptions | undefined) {
    return withGeneration((expectedGeneration) =>
      this.observe({ ...input, expectedGeneration }, options),
    );
  }

  async #write<Answer extends S.Settlement>(
    request: Pick<ApiRequest, "path"> & Partial<ApiRequest>,
    { wait = true, signal }: WriteOptions = {},
  ): Promise<Answer> {
    const answer = await this.transport.send<Answer>({
      method: "POST",
      repeatable: true,
      signal,
      ...request,
    });
    if (answer.settled || !wait) return answer;
    await this.settled(answer.change, { signal });
    return { ...answer, settled: true };
  }
}

export function listSources(transport: Transport, query: object, options?: CallOptions) {
  return everyItem(transport, "/v1/sources", query, options, (page: S.SourcePage) => page.sources);
}
