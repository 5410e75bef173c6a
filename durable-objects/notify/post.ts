import { abortingAfter } from "#platform/deadline.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import { describeFailure, discard, guardedFetch } from "#platform/outbound.ts";
import { liveSecrets, signStandard } from "#shared/signatures.ts";
import { retryAt } from "#shared/url-check/retry-after.ts";
import type { EndpointRow } from "./endpoints.ts";
import type { Message } from "./tables.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

export interface Failure {
  reason: string;
  /** The receiver answered 410. */
  gone?: boolean;
  notBefore?: number | undefined;
}

/** Signs a message and sends it once. @returns Undefined if the receiver took it. */
export function post(
  context: ObjectContext,
  to: Pick<EndpointRow, "url" | "secrets">,
  { messageId, body }: Message,
): Promise<Failure | undefined> {
  const now = context.tick();
  const headers = {
    "content-type": "application/json",
    ...signStandard(liveSecrets(to.secrets, now), messageId, now, body),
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
