import type {
  DecisionPage,
  DecisionQuery,
  DecisionRecord,
  Explanation,
} from "../../core/schemas/audit.ts";
import { everyItem } from "../pages.ts";
import { type CallOptions, path, type Transport } from "../transport.ts";

/** Audit and upkeep of a service. */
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

  /** The decisions that carry a reference, newest first. */
  findDecisions(
    query: { reference: string; lineage?: string | undefined },
    options?: CallOptions,
  ): AsyncGenerator<DecisionRecord, void> {
    return everyItem(
      (after?: number) =>
        this.transport.get<DecisionPage>("/v1/decisions", { ...query, after }, options),
      (page) => page.decisions,
    );
  }

  /**
   * What a decision rested on and what came of it, from history.
   *
   * @example const { decision, facts } = await operations.explain(allow.decisionId);
   */
  async explain(decisionId: string, options?: CallOptions): Promise<Omit<Explanation, "next">> {
    const load = (after?: number) =>
      this.transport.get<Explanation>(path`/v1/decisions/${decisionId}`, { after }, options);
    const { next, ...whole } = await load();
    if (next === null) return whole;
    for await (const page of everyItem(load, (one) => [one], next)) {
      whole.revisions = whole.revisions.concat(page.revisions);
      whole.facts = whole.facts.concat(page.facts);
    }
    return whole;
  }
}
