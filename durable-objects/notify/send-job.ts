import { SERVICE } from "#core/access.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import { describeFailure, discard, guardedFetch } from "#platform/outbound.ts";
import { liveSecrets, signStandard } from "#shared/signatures.ts";
import { retryAt } from "#shared/url-check/retry-after.ts";
import { type EndpointRow, endpointsOf, saveEndpoint } from "./endpoints.ts";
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
    const due = waiting(context).filter((endpoint) => endpoint.retryAt <= context.now);
    const stopAt = context.now + NOTIFY_LIMITS.timeoutMs;
    const share = Math.floor(NOTIFY_LIMITS.sendsPerRun / due.length);
    await Promise.all(
      due.map(async ({ name }) => {
        for (let sent = 0; sent < share && context.tick() < stopAt; sent++) {
          if (!(await sendNext(context, name))) break;
        }
      }),
    );
  },
};

async function sendNext(context: ObjectContext, name: string): Promise<boolean> {
  const endpoint = endpointsOf(context).get(name);
  const [message] = selectNext(context, name);
  if (!endpoint || !message) return false;
  const failure = await send(context, endpoint, message);
  context.transact(SERVICE, () => noteAttempt(context, message, failure));
  return failure === undefined;
}

async function send(
  context: ObjectContext,
  to: EndpointRow,
  message: Message,
): Promise<Failure | undefined> {
  const { messageId, body } = message;
  const secrets = liveSecrets(to.secrets, context.now);
  const headers = {
    "content-type": "application/json",
    ...signStandard(secrets, messageId, context.now, body),
  };
  const signal = AbortSignal.timeout(NOTIFY_LIMITS.timeoutMs);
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
    saveEndpoint(context, { ...endpoint, failures, reason, retryAt, disabled: gone });
    return;
  }
  const { missedFrom: fromSeq, pending } = endpoint;
  const next = { ...endpoint, pending: pending - 1, failures: 0, reason: null, retryAt: 0 };
  // Only once the queue is empty, or every later event would need an overflow of its own.
  if (fromSeq !== null && next.pending === 0)
    enqueue(context, { ...next, missedFrom: null }, "overflow", { fromSeq });
  else saveEndpoint(context, next);
}

/** For a clock that went back: no endpoint waits for a retry that was timed by the old one. */
export function resumeEndpoints(context: ObjectContext): void {
  context.sql.exec("update endpoints set retry_at = min(retry_at, ?)", context.now);
}
