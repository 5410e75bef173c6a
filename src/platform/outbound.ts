import { Refusal } from "#core/problem.ts";
import type { Fetch } from "#core/schemas/url-pin.ts";
import { Unreadable } from "#core/unreadable.ts";
import { refuseUrl } from "#shared/url-check/guard.ts";

export { discard, readBody } from "#shared/body.ts";
export { describeFailure } from "#shared/url-check/follow.ts";
export { refuseUrl };

export interface OutboundPorts {
  fetch: Fetch;
  /** Whether the operator allows calls to loopback, private and plain HTTP addresses. */
  allowPrivate: boolean;
}

/** The guard stopped a request: nothing was sent. */
export class OutboundRefused extends Unreadable {
  override name = "OutboundRefused";
}

/**
 * The `fetch` for everything that leaves the service. It makes one hop: a redirect comes back as
 * it is, so whoever follows it passes the guard again. The caller's signal ends it.
 *
 * @example await guardedFetch({ fetch, allowPrivate: false })(url, { method: "POST", body, signal })
 */
export function guardedFetch({ fetch, allowPrivate }: OutboundPorts): Fetch {
  return async (url, init) => {
    const refusal = refuseUrl(url, { allowPrivate });
    if (refusal) throw new OutboundRefused(`the address is refused: ${refusal}`);
    return fetch(url, { ...init, redirect: "manual", cache: "no-store" });
  };
}

/** Refuses an address that the guard would never let a request go to. */
export function requireCallable(url: string, policy: Pick<OutboundPorts, "allowPrivate">): void {
  const refusal = refuseUrl(url, policy);
  if (!refusal) return;
  const advice = refuseUrl(url, { allowPrivate: true })
    ? ""
    : " The operator can allow private URLs.";
  throw new Refusal("url_refused", `The URL is refused: ${refusal}.${advice}`);
}
