import type { HistoryEvent, HistoryPage } from "#core/schemas/history.ts";
import type { Rule, RuleInput, RuleList } from "#core/schemas/rule.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/**
 * What effects must rest on, whichever agent asks. Needs an admin key with no prefixes.
 *
 * @example await stillholds.rules.put("refunds", { match: { operation: "refund" }, require: { approvals: 1 } });
 */
export class Rules {
  constructor(private readonly transport: Transport) {}

  /** Adds or replaces a rule. It is in force everywhere within 30 s. */
  async put(name: string, body: RuleInput, options?: CallOptions): Promise<Rule> {
    const request = { path: path`/v1/rules/${name}`, body, repeatable: true, ...options };
    return (await this.transport.send<{ rule: Rule }>({ method: "PUT", ...request })).rule;
  }

  async get(name: string, options?: CallOptions): Promise<Rule> {
    return (await this.transport.get<{ rule: Rule }>(path`/v1/rules/${name}`, {}, options)).rule;
  }

  async list(options?: CallOptions): Promise<Rule[]> {
    return (await this.transport.get<RuleList>("/v1/rules", {}, options)).rules;
  }

  remove(name: string, options?: CallOptions): Promise<{ deleted: boolean }> {
    const request = { path: path`/v1/rules/${name}`, repeatable: true, ...options };
    return this.transport.send({ method: "DELETE", ...request });
  }

  /** Every change to a rule or to one of the service's endpoints, oldest first. */
  history(options?: CallOptions): AsyncGenerator<HistoryEvent, void> {
    return everyItem(
      this.transport,
      "/v1/history",
      {},
      options,
      (page: HistoryPage) => page.events,
    );
  }
}
