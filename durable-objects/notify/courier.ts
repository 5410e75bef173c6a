import { SERVICE } from "#core/access.ts";
import { timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import { selecter } from "#platform/object/statements.ts";
import type { ServiceEndpointRow } from "#platform/service-endpoints.ts";
import { bodyFor } from "./body.ts";
import {
  dropEndpoints,
  type EndpointRow,
  endpointsOf,
  isOfService,
  OF_SERVICE,
} from "./endpoints.ts";
import { type Failure, post } from "./post.ts";
import { noteTry } from "./retries.ts";
import { type Message, notifications } from "./tables.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

/** A message that fails goes behind the others, so that one which a receiver dislikes blocks none. */
const selectNext = selecter(notifications, "where endpoint = ? order by attempts, id limit 1");

/** Takes one message to an endpoint, and stores how that went. */
export class Courier {
  /** The service's endpoints. Null if D1 did not answer. */
  #listed: { at: number; rows: Promise<ServiceEndpointRow[] | null> } | undefined;

  constructor(private readonly context: ObjectContext) {}

  async deliverNext(queue: EndpointRow): Promise<void> {
    const [message] = selectNext(this.context, queue.name);
    if (!message) throw new Error(`No message is stored for the endpoint ${queue.name}.`);
    if (isOfService(queue)) return this.#deliverForService(message);
    const failure = await post(this.context, queue, message);
    // What the old address said, such as 410, must not count against the new one.
    if (failure && endpointsOf(this.context).get(queue.name)?.url !== queue.url) return;
    this.#note(message, failure);
  }

  async #deliverForService(message: Message): Promise<void> {
    const { context } = this;
    let to = await this.#serviceEndpoint(message);
    if (to === undefined || to?.disabled) {
      // It may have been put since the last reading.
      this.#listed = undefined;
      to = await this.#serviceEndpoint(message);
    }
    if (to === null) return void this.#note(message, { reason: "D1 did not answer" });
    if (!to || to.disabled)
      return context.transact(SERVICE, () => dropEndpoints(context, [message.endpoint]));

    const body = bodyFor(to, context, message.body);
    const failure = await post(context, to, { ...message, body });
    const latest = (failure && (await this.#serviceEndpoint(message))) || to;
    if (latest.url !== to.url) return;
    await this.#tellService(latest, failure, this.#note(message, failure));
  }

  #note(message: Message, failure: Failure | undefined): number {
    return this.context.transact(SERVICE, () => noteTry(this.context, message, failure));
  }

  /** It is read from D1 often, so that a new URL, a new secret or a removal holds for what is waiting. */
  async #serviceEndpoint({ endpoint }: Message): Promise<ServiceEndpointRow | null | undefined> {
    const at = this.context.tick();
    if (!this.#listed || Math.abs(at - this.#listed.at) >= NOTIFY_LIMITS.listedMs) {
      const rows = this.context.ports.serviceEndpoints?.list() ?? Promise.resolve([]);
      this.#listed = { at, rows: rows.catch(() => null) };
    }
    const rows = await this.#listed.rows;
    return rows === null ? null : rows.find(({ name }) => OF_SERVICE + name === endpoint);
  }

  /** Keeps the endpoint's row in D1 true, for the list of endpoints and for `doctor`. */
  async #tellService(to: ServiceEndpointRow, failed: Failure | undefined, lost: number) {
    if (failed?.reason === to.failure?.reason && lost === 0) return;
    const { since = timestamp(this.context.now), givenUp = 0 } = to.failure ?? {};
    const failure = failed ? { reason: failed.reason, since, givenUp: givenUp + lost } : null;
    const health = { disabled: failed?.gone ?? false, failure };
    // If this is lost, the next try writes it again.
    await this.context.ports.serviceEndpoints?.note(to, health).catch(() => {});
    this.#listed = undefined;
  }
}
