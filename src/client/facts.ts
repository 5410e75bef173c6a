import type {
  FactRef,
  Observation,
  ObservationInput,
  ObservationPage,
  ObserveAnswer,
  PastVersion,
  VersionAnswer,
  Waiver,
  WaiverInput,
} from "#core/schemas/observation.ts";
import { everyItem } from "./pages.ts";
import {
  type Reader,
  type Reading,
  readAndRecord,
  toObservation,
  withGeneration,
} from "./reading.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/** A lineage's own facts. */
export class Facts {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /**
   * Says what a fact is now. For whoever owns it: the last write wins.
   *
   * @example await lineage.facts.set("policy", { version: "v13", value: policy });
   */
  set(key: string, reading: Reading, options?: CallOptions): Promise<ObserveAnswer> {
    return this.#overwrite(toObservation(key, reading), options);
  }

  /**
   * Reads a fact that lives elsewhere, and records what it found. If the fact has changed, `read`
   * runs a second time.
   *
   * @example await lineage.facts.refresh("order", async () => ({ value: await loadOrder() }));
   */
  refresh<Value>(
    key: string,
    read: Reader<Value>,
    options?: CallOptions,
  ): Promise<ObserveAnswer & { value: Value }> {
    return readAndRecord(this.transport, key, read, (input) => this.observe(input, options));
  }

  /** The fact could not be checked. Gates deny until it is read again, and nothing goes stale. */
  suspect(key: string, cause?: string, options?: CallOptions): Promise<ObserveAnswer> {
    return this.#overwrite({ key, status: "suspect", cause }, options);
  }

  /** Withdraws the fact. All that required it goes stale. */
  revoke(key: string, cause?: string, options?: CallOptions): Promise<ObserveAnswer> {
    return this.#overwrite({ key, status: "revoked", cause }, options);
  }

  /** The route as it is, for those who keep generations themselves. */
  observe(input: ObservationInput, options?: CallOptions): Promise<ObserveAnswer> {
    return this.transport.post(`${this.base}/observations`, input, options);
  }

  async get(key: string, options?: CallOptions): Promise<Observation> {
    const answer = await this.transport.get<{ observation: Observation }>(
      this.base + path`/observations/${key}`,
      {},
      options,
    );
    return answer.observation;
  }

  /**
   * A fact as it was at one generation. An old value is there while a kept revision pins it.
   *
   * @example const { value } = await lineage.facts.at("order", change.pinnedGeneration);
   */
  async at(
    key: string,
    generation: number,
    options?: CallOptions,
  ): Promise<Observation | PastVersion> {
    const to = this.base + path`/observations/${key}`;
    return (await this.transport.get<VersionAnswer>(to, { generation }, options)).observation;
  }

  /** Without their values. */
  list(options?: CallOptions): AsyncGenerator<Observation, void> {
    return everyItem(
      this.transport,
      `${this.base}/observations`,
      {},
      options,
      (page: ObservationPage) => page.observations,
    );
  }

  /** Lets one suspect fact pass for a time. Needs an admin key. */
  async waive(input: WaiverInput, options?: CallOptions): Promise<Waiver> {
    return (await this.transport.post<{ waiver: Waiver }>(`${this.base}/waivers`, input, options))
      .waiver;
  }

  endWaiver(fact: FactRef, options?: CallOptions): Promise<{ ended: boolean }> {
    return this.transport.send({
      method: "DELETE",
      path: `${this.base}/waivers`,
      query: fact,
      repeatable: true,
      ...options,
    });
  }

  #overwrite(input: ObservationInput, options: CallOptions | undefined): Promise<ObserveAnswer> {
    return withGeneration((expectedGeneration) =>
      this.observe({ ...input, expectedGeneration }, options),
    );
  }
}
