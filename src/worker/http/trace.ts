import { parseTraceparent } from "#core/traceparent.ts";
import type { Env } from "#platform/env.ts";
import { logInfo } from "#platform/log.ts";
import type { Route } from "./route.ts";

/** What becomes known of a request while it is served. */
export interface Trace {
  requestId: string;
  route: Route;
  startedAt: number;
  traceparent: string | undefined;
  keyId?: string;
  params?: Record<string, unknown>;
  answer?: unknown;
}

const RAY_ID = /^[0-9a-f]{16}(-[A-Z]{3})?$/;

/** Cloudflare's ray id serves where there is one, since its own tools search by it. */
export function startTrace(route: Route, request: Request): Trace {
  const ray = request.headers.get("cf-ray");
  const requestId = ray && RAY_ID.test(ray) ? ray : crypto.randomUUID();
  const traceparent = parseTraceparent(request.headers.get("traceparent"));
  return { requestId, route, startedAt: Date.now(), traceparent };
}

/** Gives the response its request id, and logs the request if it failed or all are wanted. */
export function endTrace(env: Env, trace: Trace, response: Response): Response {
  const { requestId, route, keyId, params, answer } = trace;
  const { status } = response;
  response.headers.set("stillholds-request-id", requestId);
  if (status < 500 && String(env.STILLHOLDS_LOG_REQUESTS) !== "true") return response;
  // The path is the route's pattern. The real one may hold a fact's key or an artifact's id.
  logInfo("request", {
    ...(status >= 500 && { level: "error" }),
    requestId,
    traceparent: trace.traceparent,
    method: route.method.toUpperCase(),
    route: route.path,
    lineage: textIn(params, "lineage"),
    source: textIn(params, "source"),
    keyId,
    status,
    code: textIn(answer, "code"),
    decisionId: textIn(answer, "decisionId"),
    durationMs: Date.now() - trace.startedAt,
  });
  return response;
}

function textIn(value: unknown, name: string): string | undefined {
  const found: unknown = value instanceof Object ? Reflect.get(value, name) : undefined;
  return typeof found === "string" ? found : undefined;
}
