import { LIMITS } from "#core/limits.ts";
import type {
  BatchAnswer,
  BatchInput,
  GraphPage,
  GraphQuery,
  Reconciliation,
  ReconciliationQuery,
} from "#core/schemas/artifact.ts";
import type { HistoryEvent, HistoryPage } from "#core/schemas/history.ts";
import type { Decision, GateOnceInput } from "#core/schemas/lease.ts";
import type { IntegrityReport, LineageStatus, Recovery, Settings } from "#core/schemas/lineage.ts";
import { Approvals } from "./approvals.ts";
import { Artifacts, type IdempotentOptions, idempotent } from "./artifacts.ts";
import { Attempts } from "./attempts.ts";
import { Endpoints } from "./endpoints.ts";
import { Facts } from "./facts.ts";
import { decide, Leases, withPlainRef } from "./leases.ts";
import { everyItem, everyPage } from "./pages.ts";
import { Tracker } from "./tracker.ts";
import { type CallOptions, path, randomId, sleep, type Transport } from "./transport.ts";

const RECOVERY_POLL_MS = 100;

/** One named graph. It comes into being with its first fact or artifact. */
export class Lineage {
  /** The lineage's path on the service. */
  readonly base: string;
  readonly facts: Facts;
  readonly artifacts: Artifacts;
  readonly leases: Leases;
  readonly approvals: Approvals;
  readonly attempts: Attempts;
  readonly endpoints: Endpoints;

  constructor(
    readonly transport: Transport,
    readonly name: string,
  ) {
    this.base = path`/v1/lineages/${name}`;
    this.facts = new Facts(transport, this.base);
    this.artifacts = new Artifacts(transport, this.base);
    this.leases = new Leases(transport, this.base);
    this.approvals = new Approvals(transport, this.base);
    this.endpoints = new Endpoints(transport, this.base);
    this.attempts = new Attempts(transport, this.base);
  }

  /** Starts noting reads, to publish an artifact on them. */
  track(): Tracker {
    return new Tracker(this.transport, this.facts, this.artifacts);
  }

  /**
   * Asks whether one effect may run now, in one round trip. Run it only if `allowed` is true.
   *
   * @example const decision = await lineage.gate({ artifact: plan, effect, target, operation });
   */
  gate(input: Omit<GateOnceInput, "callId">, options?: IdempotentOptions): Promise<Decision> {
    return decide(
      this.transport,
      `${this.base}/gate`,
      { ...withPlainRef(input), callId: randomId() },
      options,
    );
  }

  /** Up to 1,000 observations and artifacts, in order, all or nothing. */
  batch(input: BatchInput, options?: IdempotentOptions): Promise<BatchAnswer> {
    return this.transport.post(`${this.base}/batch`, input, idempotent(options));
  }

  /**
   * What to redo, in order, and what can be kept. With `key`, only what that fact made stale. With
   * `around`, only that artifact, what rests on it, and the stale inputs of those.
   */
  async reconciliation(
    options: CallOptions & Pick<ReconciliationQuery, "key" | "source" | "around" | "revision"> = {},
  ): Promise<Omit<Reconciliation, "next">> {
    const { key, source, around, revision } = options;
    const query = { key, source, around, revision };
    const to = `${this.base}/reconciliation`;
    const pages: Reconciliation[] = [];
    for await (const page of everyPage<Reconciliation>(this.transport, to, query, options))
      pages.push(page);
    const reusable = new Map(
      pages.flatMap((page) => page.reusable).map((ref) => [`${ref.revision}/${ref.id}`, ref]),
    );
    return {
      items: pages.flatMap((page) => page.items),
      reusable: [...reusable.values()],
      faulted: pages.some((page) => page.faulted),
    };
  }

  graph(query?: GraphQuery, options?: CallOptions): Promise<GraphPage> {
    return this.transport.get(`${this.base}/graph`, query, options);
  }

  /** Every event after a `seq`, from D1, in order. */
  history(
    { after }: { after?: number | undefined } = {},
    options?: CallOptions,
  ): AsyncGenerator<HistoryEvent, void> {
    const query = { after, limit: LIMITS.pageItems };
    return everyItem(
      this.transport,
      `${this.base}/history`,
      query,
      options,
      (page: HistoryPage) => page.events,
    );
  }

  async status(options?: CallOptions): Promise<LineageStatus> {
    return (await this.transport.get<{ lineage: LineageStatus }>(this.base, {}, options)).lineage;
  }

  /** Changes the settings given, and resolves to all of them. */
  configure(settings: Partial<Settings>, options?: CallOptions): Promise<Settings> {
    return this.transport.send({
      method: "PUT",
      path: `${this.base}/settings`,
      body: settings,
      repeatable: true,
      ...options,
    });
  }

  /** Runs recovery and waits for its end. On a healthy lineage it does nothing. */
  async recover(options?: CallOptions): Promise<Recovery> {
    const started = await this.transport.post<Recovery>(`${this.base}/recover`, {}, options);
    if (started.done) return started;
    // Only the status is asked for from here on: calling recover again would clear a new, unseen fault.
    for (;;) {
      await sleep(RECOVERY_POLL_MS, options?.signal);
      const { recovering, faulted, epoch } = await this.status(options);
      if (!recovering) return { done: !faulted, faulted, epoch };
    }
  }

  /** Runs the whole integrity check. A failure faults the lineage. */
  async checkIntegrity(options?: CallOptions): Promise<IntegrityReport> {
    const step = (after?: IntegrityReport["next"]) =>
      this.transport.post<IntegrityReport>(`${this.base}/integrity`, { after }, options);
    let report = await step();
    while (report.next) report = await step(report.next);
    return report;
  }
}
