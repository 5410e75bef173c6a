import { hexToBytes } from "@noble/hashes/utils.js";
import type { NotifyCalls } from "#core/calls/call.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import { type Endpoint, TOPICS } from "#core/schemas/notification.ts";
import { timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { Handlers } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import { refuseUrl } from "#platform/outbound.ts";
import { webhookSecret } from "#shared/signatures.ts";
import { endpoints } from "./tables.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

export type EndpointRow = typeof endpoints.$inferSelect;

const SECRET_BYTES = 32;
const selectAll = selecter(endpoints, "order by name");
const saveRow = saver(endpoints);

/** Kept in memory, since every event asks and most objects have none. */
export const endpointsOf = remembered(
  (context: ObjectContext) => new Map(selectAll(context).map((row) => [row.name, row])),
);

export function saveEndpoint(context: ObjectContext, row: EndpointRow): void {
  saveRow(context, row);
  endpointsOf(context).set(row.name, row);
}

export function dropEndpoints(
  context: ObjectContext,
  names = [...endpointsOf(context).keys()],
): void {
  for (const name of names) {
    context.sql.exec("delete from endpoints where name = ?", name);
    context.sql.exec("delete from notifications where endpoint = ?", name);
    endpointsOf(context).delete(name);
  }
}

export function newSecret({ ports }: ObjectContext): string {
  return webhookSecret(hexToBytes(ports.randomHex(SECRET_BYTES)));
}

/** Refuses an address that the guard would never let a request go to. */
export function requireCallable({ ports }: ObjectContext, url: string): void {
  const refusal = refuseUrl(url, ports.outbound);
  if (!refusal) return;
  const advice = refuseUrl(url, { allowPrivate: true })
    ? ""
    : " The operator can allow private URLs.";
  throw new Refusal("url_refused", `The URL is refused: ${refusal}.${advice}`);
}

export const endpointCalls: Handlers<ObjectContext, NotifyCalls> = {
  putEndpoint: (context, { name, url, on = [...TOPICS], rotateSecret }, caller) =>
    context.transact(caller, () => {
      requireCallable(context, url);
      const before = endpointsOf(context).get(name);
      if (!before && endpointsOf(context).size >= NOTIFY_LIMITS.endpoints) {
        throw invalidField("name", `would pass the limit of ${NOTIFY_LIMITS.endpoints} endpoints`);
      }
      const secret = !before || rotateSecret ? newSecret(context) : undefined;
      const until = context.now + SOURCE_LIMITS.defaultOverlapMs;
      const kept = before?.secrets ?? [];
      const secrets = secret
        ? [{ secret, until: null }, ...kept.slice(0, 1).map((old) => ({ ...old, until }))]
        : kept;
      const healthy = { disabled: false, failures: 0, reason: null, retryAt: 0 };
      const row = {
        pending: 0,
        missedFrom: null,
        ...before,
        ...healthy,
        name,
        url,
        topics: on,
        secrets,
      };
      saveEndpoint(context, row);
      // The path of a receiver's URL is often its secret.
      context.record("endpoint.set", { name, origin: new URL(url).origin, on });
      return { endpoint: view(row), secret };
    }),

  listEndpoints: (context) => ({ endpoints: [...endpointsOf(context).values()].map(view) }),

  removeEndpoint: (context, { name }, caller) =>
    context.transact(caller, () => {
      if (!endpointsOf(context).has(name)) return { removed: false };
      dropEndpoints(context, [name]);
      context.record("endpoint.removed", { name });
      return { removed: true };
    }),
};

function view({
  name,
  url,
  topics,
  pending,
  disabled,
  failures,
  reason,
  retryAt,
}: EndpointRow): Endpoint {
  const failure =
    reason === null ? undefined : { attempts: failures, reason, retryAt: timestamp(retryAt) };
  return { name, url, on: topics, pending, disabled, failure };
}
