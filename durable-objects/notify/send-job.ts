import { SERVICE } from "#core/access.ts";
import { timestamp } from "#core/time.ts";
import { abortingAfter } from "#platform/deadline.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import { describeFailure, discard, guardedFetch } from "#platform/outbound.ts";
import { liveSecrets, signStandard } from "#shared/signatures.ts";
import { retryAt } from "#shared/url-check/retry-after.ts";
import {
  ANSWERING,
  dropEndpoints,
  type EndpointRow,
  endpointsOf,
  isOfService,
  OF_SERVICE,
  saveEndpoint,
} from "./endpoints.ts";
import { bodyFor, noticeOf } from "./notice.ts";
import { enqueue } from "./queue.ts";
import { notifications } from "./tables.ts";
import { NOTIFY_LIMITS, retryDelay } from "./topics.ts";

type Message = typeof notifications.$inferSelect;
interface Failure {
  reason: string;
  gone?: boolean;
  notBefore?: number | undefined;
}

/** A message that fails goes behind the others, so that one which a receiver dislikes blocks none. */
const selectNext = selecter(notifications, "where endpoint = ? order by attempts, id limit 1");

const waiting = (context: ObjectContext) =>
  [...endpointsOf(context).values()].filter(({ pending, disabled }) => pending > 0 && !disabled);

export const sendJob: Job<ObjectContext> = {
  name: "notify",
  dueAt(context) {
    const times = waiting(context).map((endpoint) => endpoint.retryAt);
    return times.length > 0 ? Math.min(...times) : null;
  },
  async run(context) {
    const due = waiting(context)
      .filter((endpoint) => endpoint.retryAt <= context.now)
      .sort((a, b) => a.retryAt - b.retryAt)
      .slice(0, NOTIFY_LIMITS.sendsPerRun);
    const stopAt = context.now + NOTIFY_LIMITS.timeoutMs;
    const share = Math.floor(NOTIFY_LIMITS.sendsPerRun / due.length);
    const drain = async (name: string, deliver: Deliver) => {
      let failure: Failure | undefined;
      for (let sent = 0; sent < share && !failure; sent++) {
        const [message] = selectNext(context, name);
        if (!message || (sent > 0 && context.tick() >= stopAt)) break;
        const outcome = await deliver(message);
        context.transact(SERVICE, () => noteAttempt(context, message, outcome));
        failure = outcome;
      }
      return failure;
    };
    await Promise.all([
      ...due
        .filter((queue) => !isOfService(queue))
        .map(({ name }) => drain(name, (message) => sendOwn(context, message))),
      drainForService(context, due.filter(isOfService), drain),
    ]);
  },
};

type Deliver = (message: Message) => Promise<Failure | undefined>;

/** The endpoint is looked up for each message, since it may be changed while one is out. */
async function sendOwn(context: ObjectContext, message: Message): Promise<Failure | undefined> {
  const endpoint = endpointsOf(context).get(message.endpoint);
  return endpoint && send(context, endpoint, message);
}

/** D1 is read on each run, so that a new URL, a new secret or a removal holds for what is waiting. */
async function drainForService(
  context: ObjectContext,
  queues: EndpointRow[],
  drain: (name: string, deliver: Deliver) => Promise<Failure | undefined>,
): Promise<void> {
  if (queues.length === 0) return;
  const store = context.ports.serviceEndpoints;
  const listed = await store?.list().catch(() => null);
  const sends = queues.map(async ({ name }) => {
    if (listed === null) return drain(name, async () => ({ reason: "D1 did not answer" }));
    const to = listed?.find((endpoint) => OF_SERVICE + endpoint.name === name);
    if (!to || to.disabled) return context.transact(SERVICE, () => dropEndpoints(context, [name]));
    const failed = await drain(name, (message) =>
      send(context, to, { ...message, body: bodyFor(to, context, message.body) }),
    );
    if (failed?.reason === to.failure?.reason) return;
    const since = to.failure?.since ?? timestamp(context.now);
    const failure = failed ? { reason: failed.reason, since } : null;
    // This is only for the list of endpoints, and the next failure writes it again.
    await store?.note(to, { disabled: failed?.gone ?? false, failure }).catch(() => {});
  });
  await Promise.all(sends);
}

async function send(
  context: ObjectContext,
  to: Pick<EndpointRow, "url" | "secrets">,
  { messageId, body }: Message,
): Promise<Failure | undefined> {
  const secrets = liveSecrets(to.secrets, context.now);
  const headers = {
    "content-type": "application/json",
    ...signStandard(secrets, messageId, context.now, body),
  };
  return abortingAfter(NOTIFY_LIMITS.timeoutMs, async (signal) => {
    try {
      const response = await guardedFetch(context.ports.outbound)(to.url, {
        method: "POST",
        headers,
        body,
        signal,
      });
      await discard(response);
      if (response.ok) return undefined;
      const { status } = response;
      const notBefore = retryAt(response.headers, context.tick());
      return { reason: `the receiver answered ${status}`, gone: status === 410, notBefore };
    } catch (error) {
      return { reason: describeFailure(error, signal) };
    }
  });
}

function noteAttempt(
  context: ObjectContext,
  { id, messageId, endpoint: name }: Message,
  failure?: Failure,
): void {
  const statement = failure
    ? "update notifications set attempts = attempts + 1"
    : "delete from notifications";
  const found = scalar(
    context,
    `${statement} where id = ? and message_id = ? returning 1`,
    id,
    messageId,
  );
  const endpoint = endpointsOf(context).get(name);
  // The endpoint may have been removed while the request was out.
  if (!found || !endpoint) return;
  if (failure) {
    const { reason, gone = false, notBefore = 0 } = failure;
    const failures = endpoint.failures + 1;
    const retryAt = Math.max(context.now + retryDelay(failures), notBefore);
    const trouble = endpoint.trouble ?? { since: context.now, givenUp: 0 };
    if (isOfService(endpoint) && (gone || failures >= NOTIFY_LIMITS.serviceFailures))
      dropEndpoints(context, [name]);
    else saveEndpoint(context, { ...endpoint, failures, reason, retryAt, trouble, disabled: gone });
    return;
  }
  const { missedFrom: fromSeq, pending } = endpoint;
  const next = { ...endpoint, pending: pending - 1, ...ANSWERING };
  // Only once the queue is empty, or every later event would need an overflow of its own.
  if (fromSeq !== null && next.pending === 0)
    enqueue(context, { ...next, missedFrom: null }, noticeOf(context, "overflow", { fromSeq }));
  else if (isOfService(next) && next.pending === 0) dropEndpoints(context, [name]);
  else saveEndpoint(context, next);
}

/** For a clock that went back: no endpoint waits for a retry that was timed by the old one. */
export function resumeEndpoints(context: ObjectContext): void {
  context.sql.exec("update endpoints set retry_at = min(retry_at, ?)", context.now);
}
