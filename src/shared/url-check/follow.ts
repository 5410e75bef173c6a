import { URL_LIMITS } from "#core/limits.ts";
import type { UrlPorts } from "#core/schemas/url-pin.ts";
import { Unreadable } from "#core/unreadable.ts";
import { VERSION } from "#core/version.ts";
import { discard } from "../body.ts";
import { CookieJar } from "./cookies.ts";
import { refuseUrl } from "./guard.ts";
import { refreshOf } from "./refresh.ts";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const PERMANENT = new Set([301, 308]);
/** What servers answer when they have only HTML, and the request does not ask for it by name. */
const MAY_WANT_HTML = new Set([403, 404, 406]);
const ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8";

export interface Visit {
  url: string;
  /** The one origin that may see `ports.headers`. */
  trusted: string;
  /** Further headers for the hop with this address. */
  headersFor?: (url: string) => Record<string, string>;
  /** It may be an HTML page, which can need asking for as one, or refresh to another. */
  html?: boolean;
}

/** The answer at the end of all redirects. */
export interface Page {
  response: Response;
  url: string;
  /** One of the redirects did not say that the page has moved for good. */
  temporary: boolean;
}

function send(
  url: string,
  headers: Headers,
  { fetch, signal }: Omit<UrlPorts, "now">,
): Promise<Response> {
  const get = () => fetch(url, { headers, redirect: "manual", cache: "no-store", signal });
  // A server may close a kept-alive connection just as it is used again. That is no cause for suspicion.
  return get().catch((error) =>
    error instanceof Unreadable || signal.aborted ? Promise.reject(error) : get(),
  );
}

/**
 * A GET that follows redirects one hop at a time, so that the `fetch` port sees every address.
 * Once a hop leaves the trusted origin the secret headers stay behind, even if a later one returns.
 */
export async function follow(visit: Visit, ports: Omit<UrlPorts, "now">): Promise<Page> {
  let url = visit.url;
  let temporary = false;
  const jar = new CookieJar();
  let secret = ports.headers ?? {};
  for (let hop = 0; hop <= URL_LIMITS.redirects; hop++) {
    const refusal = refuseUrl(url, { allowPrivate: true });
    if (refusal) throw new Unreadable(`${hop ? "a redirect" : "the URL"} is refused: ${refusal}`);
    if (new URL(url).origin !== visit.trusted) secret = {};
    const headers = new Headers({ "user-agent": `stillholds/${VERSION}` });
    for (const [name, value] of Object.entries({ ...secret, ...visit.headersFor?.(url) })) {
      headers.set(name, value);
    }
    jar.addTo(url, headers);
    let response = await send(url, headers, ports);
    // Asking for HTML from the start would get a page from servers whose JSON or text was pinned.
    if (
      visit.html &&
      MAY_WANT_HTML.has(response.status) &&
      !headers.has("accept") &&
      !response.headers.has("retry-after")
    ) {
      await discard(response);
      response = await send(url, new Headers([...headers, ["accept", ACCEPT_HTML]]), ports);
    }
    const { status } = response;
    let target = REDIRECTS.has(status)
      ? (response.headers.get("location") ?? undefined)
      : undefined;
    if (visit.html && (status === 200 || status === 203))
      ({ response, target } = await refreshOf(response, url));
    if (target === undefined) return { response, url, temporary };
    jar.take(url, response.headers);
    temporary ||= !PERMANENT.has(status);
    await discard(response);
    url = URL.canParse(target, url) ? new URL(target, url).href : "";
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
