import type { Caller } from "#core/access.ts";
import type { LineagePage, LineageQuery } from "#core/schemas/lineage.ts";
import type { ServiceEndpoint, ServiceEndpointInput } from "#core/schemas/notification.ts";
import type { CronStatus } from "#core/schemas/source.ts";
import { Adapters } from "./adapters.ts";
import { Inbox } from "./approvals.ts";
import { Endpoints } from "./endpoints.ts";
import { Keys } from "./keys.ts";
import { Lineage } from "./lineage.ts";
import { everyItem } from "./pages.ts";
import { Rules } from "./rules.ts";
import { listSources, Source } from "./source.ts";
import { type CallOptions, type ClientOptions, Transport } from "./transport.ts";
import { Operations } from "./upkeep.ts";

/**
 * A client of one service, for any runtime with `fetch`.
 *
 * @example const release = new Stillholds({ url, key }).lineage("release-42");
 */
export class Stillholds {
  /** For a route that has no method here. */
  readonly transport: Transport;
  readonly keys: Keys;
  readonly rules: Rules;
  /** The URLs that every lineage and source notifies. */
  readonly endpoints: Endpoints<ServiceEndpointInput, ServiceEndpoint>;
  readonly adapters: Adapters;
  readonly approvals: Inbox;
  readonly operations: Operations;

  constructor(options: ClientOptions = {}) {
    this.transport = new Transport(options);
    this.keys = new Keys(this.transport);
    this.rules = new Rules(this.transport);
    this.endpoints = new Endpoints(this.transport, "/v1");
    this.adapters = new Adapters(this.transport);
    this.approvals = new Inbox(this.transport);
    this.operations = new Operations(this.transport);
  }

  lineage(name: string): Lineage {
    return new Lineage(this.transport, name);
  }

  /** The lineages that the key reaches, faulted ones first. `first: "denying"` marks those that deny, and puts them before. */
  lineages(
    { search, only, first }: Omit<LineageQuery, "after" | "limit"> = {},
    options?: CallOptions,
  ) {
    return everyItem(
      this.transport,
      "/v1/lineages",
      { search, only, first },
      options,
      (page: LineagePage) => page.lineages,
    );
  }

  source(name: string): Source {
    return new Source(this.transport, name);
  }

  /** The sources that the key reaches. */
  sources(query: { search?: string | undefined } = {}, options?: CallOptions) {
    return listSources(this.transport, query, options);
  }

  /** When Cron last ran, and how far behind it is. */
  cron(options?: CallOptions): Promise<CronStatus> {
    return this.transport.get("/v1/cron", {}, options);
  }

  /** The calling key's name, scopes and prefixes. */
  whoami(options?: CallOptions): Promise<Caller> {
    return this.transport.get("/v1/whoami", {}, options);
  }
}
