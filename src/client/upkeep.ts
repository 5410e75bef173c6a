import type {
  DecisionPage,
  DecisionQuery,
  DecisionRecord,
  Explanation,
} from "#core/schemas/audit.ts";
import type {
  BackupPage,
  LineageRestoreAnswer,
  LineageRestoreInput,
} from "#core/schemas/backup.ts";
import type { Overview, OverviewQuery } from "#core/schemas/overview.ts";
import { type Diagnosis, type DoctorQuery, doctor } from "./doctor/doctor.ts";
import { everyItem, everyPage, noteUnasked, type SpanningOptions } from "./pages.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

const WHOLE_STORE_TIMEOUT_MS = 120_000;

/** Past decisions, the doctor, and a lineage's export, restore and deletion. */
export class Operations {
  constructor(readonly transport: Transport) {}

  /**
   * One page of a lineage's decisions, newest first. Pass its `next` as `after` for older ones.
   *
   * @example const { decisions } = await operations.decisions("release-42", { verdict: "denied" });
   */
  decisions(lineage: string, query?: DecisionQuery, options?: CallOptions): Promise<DecisionPage> {
    return this.transport.get(path`/v1/lineages/${lineage}/decisions`, query, options);
  }

  /**
   * The decisions that carry a reference, newest first. History trails the lineages, so take none
   * for proof that nothing was decided if `onMayLackNewest` was called.
   */
  findDecisions(
    query: { reference: string; lineage?: string | undefined },
    {
      onMayLackNewest,
      onUnaskedDatabases,
      ...options
    }: SpanningOptions & { onMayLackNewest?: () => void } = {},
  ): AsyncGenerator<DecisionRecord, void> {
    return everyItem(this.transport, "/v1/decisions", query, options, (page: DecisionPage) => {
      noteUnasked(page, onUnaskedDatabases);
      if (page.mayLackNewest) onMayLackNewest?.();
      return page.decisions;
    });
  }

  /**
   * What a decision rested on and what came of it, from history.
   *
   * @example const { decision, facts } = await operations.explain(allow.decisionId);
   */
  async explain(decisionId: string, options?: CallOptions): Promise<Omit<Explanation, "next">> {
    const to = path`/v1/decisions/${decisionId}`;
    const { next, ...whole } = await this.transport.get<Explanation>(to, {}, options);
    if (next === null) return whole;
    for await (const page of everyPage<Explanation>(this.transport, to, { after: next }, options)) {
      whole.revisions = whole.revisions.concat(page.revisions);
      whole.facts = whole.facts.concat(page.facts);
    }
    return whole;
  }

  /**
   * Recent denials by cause, decisions over time and the approvals that wait, in all the lineages that the key reads.
   *
   * @example const { denied } = await operations.overview({ window: "day" });
   */
  overview(query?: OverviewQuery, options?: CallOptions): Promise<Overview> {
    return this.transport.get("/v1/overview", query, options);
  }

  /**
   * What is wrong with the service, and with the lineages and sources that the key reaches.
   *
   * @example const { healthy, problems } = await operations.doctor();
   */
  doctor(query: DoctorQuery = {}, options?: CallOptions): Promise<Diagnosis> {
    return doctor(this.transport, query, options);
  }

  /** The pages of a lineage's export, in the order that {@link restoreLineage} takes them. */
  async *exportLineage(name: string, options?: CallOptions): AsyncGenerator<BackupPage, void> {
    yield* everyPage<BackupPage>(this.transport, path`/v1/lineages/${name}/export`, {}, options);
  }

  /** Sends one page of an export. The last one replaces the lineage, and leaves it faulted. */
  restoreLineage(
    name: string,
    input: LineageRestoreInput,
    options?: CallOptions,
  ): Promise<LineageRestoreAnswer> {
    const request = { ...options, repeatable: false, timeoutMs: WHOLE_STORE_TIMEOUT_MS };
    return this.transport.post(path`/v1/lineages/${name}/restore`, input, request);
  }

  /** Deletes a lineage. Its history and its used onceKeys stay. */
  deleteLineage(name: string, options?: CallOptions): Promise<{ deleted: true }> {
    return this.transport.send({
      method: "DELETE",
      path: path`/v1/lineages/${name}`,
      repeatable: false,
      timeoutMs: WHOLE_STORE_TIMEOUT_MS,
      ...options,
    });
  }
}
