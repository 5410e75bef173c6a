import { URL_LIMITS } from "#core/limits.ts";
import { Unreadable, type UrlPorts } from "#core/schemas/url-pin.ts";
import { VERSION } from "#core/version.ts";
import { discard } from "../body.ts";
import { refuseUrl } from "./guard.ts";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export interface Visit {
  url: string;
  /** The one origin that may see `ports.headers`. */
  trusted: string;
  /** Further headers for the hop with this address. */
  headersFor?: (url: string) => Record<string, string>;
}

/**
 * A GET that follows redirects one hop at a time, so that the `fetch` port sees every address.
 * Once a hop leaves the trusted origin the secret headers stay behind, even if a later one returns.
 */
export async function follow(
  visit: Visit,
  ports: Omit<UrlPorts, "now">,
): Promise<{ response: Response; url: string }> {
  let url = visit.url;
  let secret = ports.headers ?? {};
  for (let hop = 0; hop <= URL_LIMITS.redirects; hop++) {
    const refusal = refuseUrl(url, { allowPrivate: true });
    if (refusal) throw new Unreadable(`${hop ? "a redirect" : "the URL"} is refused: ${refusal}`);
    if (new URL(url).origin !== visit.trusted) secret = {};
    const headers = new Headers({ "user-agent": `stillholds/${VERSION}` });
    for (const [name, value] of Object.entries({ ...secret, ...visit.headersFor?.(url) })) {
      headers.set(name, value);
    }
    const { signal } = ports;
    const get = () => ports.fetch(url, { headers, redirect: "manual", cache: "no-store", signal });
    // A server may close a kept-alive connection just as it is used again. That is no cause for suspicion.
    const response = await get().catch((error) =>
      error instanceof Unreadable || signal.aborted ? Promise.reject(error) : get(),
    );
    const location = response.headers.get("location");
    if (!REDIRECTS.has(response.status) || location === null) return { response, url };
    await discard(response);
    url = URL.canParse(location, url) ? new URL(location, url).href : "";
  }
  throw new Unreadable(`there are more than ${URL_LIMITS.redirects} redirects`);
}

/** Words for a failed request. The runtime's own message is left out, as it may quote a header. */
export function describeFailure(error: unknown, signal: AbortSignal): string {
  if (error instanceof Unreadable) return error.message;
  if (signal.aborted) return "there was no complete answer in time";
  const cause = error instanceof Error ? error.cause : undefined;
  const code = cause instanceof Error && "code" in cause ? ` (${String(cause.code)})` : "";
  return `the connection failed${code}`;
}
