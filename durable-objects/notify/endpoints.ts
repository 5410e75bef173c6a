import { hexToBytes } from "@noble/hashes/utils.js";
import type { NotifyCalls } from "#core/calls/call.ts";
import { requestIdOf } from "#core/idempotency-key.ts";
import { invalidField } from "#core/problem.ts";
import { type Endpoint, type FailingEndpoint, HEALTH_TOPICS } from "#core/schemas/notification.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { Handlers } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import { requireCallable } from "#platform/outbound.ts";
import { madeEarlier, rotated, SECRET_BYTES, webhookSecret } from "#shared/signatures.ts";
import { endpoints } from "./tables.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

export type EndpointRow = typeof endpoints.$inferSelect;

/** The part of a row that says that nothing is wrong. */
export const ANSWERING = { failures: 0, reason: null, retryAt: 0, trouble: null };

const selectAll = selecter(endpoints, "order by name");
const saveRow = saver(endpoints);

/** Kept in memory, since every event asks and most objects have none. */
export const endpointsOf = remembered(
  (context: ObjectContext) => new Map(selectAll(context).map((row) => [row.name, row])),
);

/**
 * While messages wait for an endpoint of the whole service, it has a row here under this prefix,
 * which no name can have. The row only counts and times them: the URL and the secrets stay in D1.
 */
export const OF_SERVICE = "service/";

export const isOfService = ({ name }: EndpointRow): boolean => name.startsWith(OF_SERVICE);

const ownEndpoints = (context: ObjectContext) =>
  [...endpointsOf(context).values()].filter((row) => !isOfService(row));

/** For an object's status. Those of the whole service are in the service's, so that each is named once. */
export function failingEndpoints(context: ObjectContext): FailingEndpoint[] | undefined {
  const failing = ownEndpoints(context).flatMap(
    ({ name, url, reason, failures, disabled, pending, trouble }) =>
      reason !== null && (disabled || failures >= NOTIFY_LIMITS.failuresToReport)
        ? {
            name,
            host: new URL(url).host,
            since: optionalTimestamp(trouble?.since),
            reason,
            disabled,
            pending,
            givenUp: trouble?.givenUp ?? 0,
          }
        : [],
  );
  return failing.length > 0 ? failing : undefined;
}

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

export const endpointCalls: Handlers<ObjectContext, NotifyCalls> = {
  putEndpoint: (
    context,
    { name, url, on = [...HEALTH_TOPICS], rotateSecret, idempotencyKey },
    caller,
  ) =>
    context.transact(caller, () => {
      requireCallable(url, context.ports.outbound);
      const before = endpointsOf(context).get(name);
      if (!before && ownEndpoints(context).length >= NOTIFY_LIMITS.endpoints) {
        throw invalidField("name", `would pass the limit of ${NOTIFY_LIMITS.endpoints} endpoints`);
      }
      const request = requestIdOf(caller.id, idempotencyKey);
      const earlier = before && madeEarlier(before.secrets, request);
      const secret = !before || (rotateSecret && !earlier) ? newSecret(context) : undefined;
      const secrets = rotated(before?.secrets ?? [], secret, context.now, request);
      const row = {
        pending: 0,
        missedFrom: null,
        ...before,
        ...ANSWERING,
        disabled: false,
        name,
        url,
        topics: on,
        secrets,
      };
      saveEndpoint(context, row);
      // The path of a receiver's URL is often its secret.
      context.record("endpoint.set", { name, origin: new URL(url).origin, on });
      return { endpoint: view(row), secret: secret ?? earlier?.secret };
    }),

  listEndpoints: (context) => ({ endpoints: ownEndpoints(context).map(view) }),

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
  trouble,
}: EndpointRow): Endpoint {
  const failure =
    reason === null
      ? undefined
      : {
          attempts: failures,
          reason,
          retryAt: timestamp(retryAt),
          since: optionalTimestamp(trouble?.since),
          givenUp: trouble?.givenUp,
        };
  return { name, url, on: topics, pending, disabled, failure };
}
