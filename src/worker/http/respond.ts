import { CODES } from "#core/codes.ts";
import { type Problem, Refusal } from "#core/problem.ts";
import { logError } from "#platform/log.ts";

function respond(
  body: string,
  status: number,
  type: string,
  extra?: Record<string, string>,
): Response {
  const headers = {
    "content-type": type,
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    // Keys travel in a header and never in a cookie, so any origin may call.
    "access-control-allow-origin": "*",
    "access-control-expose-headers": "*",
    // Lets a client date its reads on the service's clock.
    "stillholds-time": String(Date.now()),
    ...extra,
  };
  return new Response(body, { status, headers });
}

export function json(body: unknown, status = 200): Response {
  return respond(JSON.stringify(body), status, "application/json");
}

export function text(body: string, type: string): Response {
  return respond(body, 200, type);
}

/** The one renderer of errors and denials: an RFC 9457 problem. */
export function problem(details: Problem, headers: Record<string, string> = {}): Response {
  const { status, title } = CODES[details.code];
  const body = { type: `urn:stillholds:${details.code}`, title, status, ...details };
  if (status === 401) headers["www-authenticate"] = "Bearer";
  if (status === 503) headers["retry-after"] ??= "1";
  if (status === 429)
    headers["retry-after"] ??= String(Math.ceil(Number(details.retryAfterMs) / 1000));
  return respond(JSON.stringify(body), status, "application/problem+json", headers);
}

/** What a caller is told of an error. Anything but a refusal is a bug, whose cause only the log gets. */
export function problemOf(error: unknown, logged: Record<string, string> = {}): Problem {
  if (error instanceof Refusal) return error.problem;
  logError("request_failed", error, logged);
  return {
    code: "internal_error",
    detail: "The request failed. The cause is in the service's log.",
  };
}

export function failure(error: unknown): Response {
  return problem(problemOf(error));
}

export function preflight(): Response {
  return new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-origin": "*",
      "access-control-allow-methods": "GET, PUT, POST, DELETE",
      "access-control-allow-headers": "authorization, *",
      "access-control-max-age": "86400",
    },
  });
}
