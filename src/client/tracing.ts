// Every copy of `@opentelemetry/api` 1.x finds the application's tracer in one global object. Reading
// it there takes no import, which a bundler would fail on wherever the package is not installed.

import type { Attributes, ContextManager, Span, TracerProvider } from "@opentelemetry/api";
import { parseTraceparent } from "#core/traceparent.ts";
import { VERSION } from "#core/version.ts";
import { StillholdsError } from "./error.ts";

interface Registered {
  trace?: TracerProvider;
  context?: ContextManager;
}

const REGISTERED = Symbol.for("opentelemetry.js.api.1");
/** Keeps an instrumented `fetch` from adding a second `traceparent`, which would void both. */
const SUPPRESS_TRACING = Symbol.for("OpenTelemetry SDK Context Key SUPPRESS_TRACING");
/** `SpanKind.CLIENT` and `SpanStatusCode.ERROR`. */
const CLIENT = 2;
const ERROR = 2;

type TraceHeaders = Record<string, string>;

/** Runs one call, retries included, in a span if the application has registered a tracer. */
export async function traced<T>(
  url: string,
  request: { method: string; path: string },
  call: (headers: TraceHeaders) => Promise<T>,
): Promise<T> {
  const { trace, context }: Registered = Reflect.get(globalThis, REGISTERED) ?? {};
  const span = trace && quietly(() => startSpan(trace, url, request));
  if (!span) return call({});
  const send = () => call(headersOf(span));
  try {
    const answer = await (context
      ? context.with(context.active().setValue(SUPPRESS_TRACING, true), send)
      : send());
    span.setAttributes(aboutAnswer(answer));
    return answer;
  } catch (error) {
    // A message may quote what the caller sent, so only the code goes into the trace.
    span.setAttributes(aboutError(error)).setStatus({ code: ERROR });
    throw error;
  } finally {
    quietly(() => span.end());
  }
}

/** A span processor that throws must not cost the caller an allow that has been used up. */
function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function startSpan(
  provider: TracerProvider,
  url: string,
  { method, path }: { method: string; path: string },
): Span {
  const template = templateOf(path);
  const [, kind, name = ""] = /^\/v1\/(lineage|source)s\/([^/?]+)/.exec(path) ?? [];
  const { hostname, port, protocol } = new URL(url);
  return provider.getTracer("stillholds", VERSION).startSpan(`${method} ${template}`, {
    kind: CLIENT,
    attributes: {
      "http.request.method": method,
      "url.template": template,
      "server.address": hostname,
      "server.port": Number(port) || (protocol === "https:" ? 443 : 80),
      ...(kind && { [`stillholds.${kind}`]: decodeURIComponent(name) }),
    },
  });
}

/** These words stand where an id would. */
const VERBS = ["read", "revoke", "rotate", "retire"];

/** A path without its ids, which may be facts' keys. After `/v1`, a route's words and its ids alternate. */
export function templateOf(path: string): string {
  const parts = path.replace(/\?.*/s, "").split("/");
  const named = parts.map((part, index) => {
    if (index === 3 && /^(lineage|source)s$/.test(parts[2] ?? ""))
      return `{${parts[2]?.slice(0, -1)}}`;
    if (index === 6 && parts[4] === "artifacts" && part !== "carry-forward") return "{revision}";
    return index < 3 || index % 2 === 0 || VERBS.includes(part) ? part : "{id}";
  });
  return named.join("/");
}

function headersOf(span: Span): TraceHeaders {
  const { traceId, spanId, traceFlags, traceState } = span.spanContext();
  const flags = traceFlags.toString(16).padStart(2, "0");
  const traceparent = parseTraceparent(`00-${traceId}-${spanId}-${flags}`);
  const tracestate = traceState?.serialize();
  return traceparent ? { traceparent, ...(tracestate && { tracestate }) } : {};
}

const ANSWER_ATTRIBUTES = {
  allowed: "stillholds.allowed",
  code: "stillholds.code",
  decisionId: "stillholds.decision_id",
};

function aboutAnswer(answer: unknown): Attributes {
  const attributes: Attributes = {};
  for (const [field, attribute] of Object.entries(ANSWER_ATTRIBUTES)) {
    const value: unknown = Reflect.get(Object(answer), field);
    if (typeof value === "string" || typeof value === "boolean") attributes[attribute] = value;
  }
  return attributes;
}

function aboutError(error: unknown): Attributes {
  if (error instanceof StillholdsError)
    return { "error.type": error.code, "http.response.status_code": error.status };
  return { "error.type": error instanceof Error ? error.name : "_OTHER" };
}
