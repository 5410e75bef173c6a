import type { Context } from "hono";
import { type Caller, hasScope, requireReach, requireScope, requireVisible } from "#core/access.ts";
import { invalidField, type Problem, Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { validate } from "#core/validate.ts";
import type { Env } from "#platform/env.ts";
import { authenticate, requireAdminSecret } from "../keys/authenticate.ts";
import { preloadRules } from "../rules/store.ts";
import { decodeJson, readBytes } from "./body.ts";
import { paceRefusal, takeRequest } from "./rate-limit.ts";
import { json, problem, problemOf } from "./respond.ts";
import { type Route, scopesOf } from "./route.ts";
import { endTrace, startTrace, type Trace } from "./trace.ts";

const ANONYMOUS: Caller = { id: "anonymous", name: "anonymous", scopes: [] };

/** What a deployment with no admin secret still answers. */
const ALWAYS_OPEN = ["/health", "/openapi.json"];

export async function serveRoute(
  route: Route,
  hono: Context<{ Bindings: Env }>,
): Promise<Response> {
  const trace = startTrace(route, hono.req.raw);
  let response: Response;
  try {
    const answer = await handle(route, hono, trace);
    trace.answer = answer;
    // A response that came from another service has headers that cannot be changed.
    if (answer instanceof Response) response = new Response(answer.body, answer);
    else response = isDenial(answer) ? problem(answer) : json(answer);
  } catch (error) {
    const refusal = problemOf(error, { requestId: trace.requestId });
    trace.answer = refusal;
    response = problem(refusal);
  }
  // A mistyped limit is refused for each key, and must not hide what a stranger is told.
  if (response.status >= 400 && response.status < 500)
    await paceRefusal(hono.env, trace.keyId).catch(() => {});
  return endTrace(hono.env, trace, response);
}

/** Key, scope, path, query, body, handler: in that order, so that a stranger's body is never read. */
async function handle(
  route: Route,
  hono: Context<{ Bindings: Env }>,
  trace: Trace,
): Promise<unknown> {
  const { env, executionCtx: execution } = hono;
  const request = hono.req.raw;
  if (!ALWAYS_OPEN.includes(route.path)) requireAdminSecret(env);
  const caller =
    route.access === "public" ? ANONYMOUS : await authenticate({ env, execution }, request);
  trace.keyId = caller.id;
  if (caller !== ANONYMOUS) takeRequest(env, caller);
  const params = validate(route.params ?? field.empty, hono.req.param(), "path");
  trace.params = params;
  authorize(route, caller, params);
  const query =
    route.query || request.url.includes("?")
      ? validate(route.query ?? field.empty, queryOf(request), "query")
      : {};
  const header = route.idempotent ? request.headers.get("idempotency-key") : null;
  const idempotencyKey =
    header === null ? undefined : validate(field.label, header, "Idempotency-Key");
  const body = route.body && validate(route.body, decodeJson(await readBytes(request)));
  const answer = await route.handle({
    env,
    request,
    execution,
    caller: { ...caller, traceparent: trace.traceparent },
    params,
    query,
    body,
    idempotencyKey,
  });
  if (params.lineage !== undefined) preloadRules({ env, execution });
  return answer;
}

function authorize(route: Route, caller: Caller, params: Record<string, unknown>): void {
  const { access } = route;
  if (access === "public") return;
  const scopes = scopesOf(route);
  if (scopes.length > 0) requireScope(caller, ...scopes);
  if (access === "operator" && caller.prefixes) {
    throw new Refusal(
      "forbidden",
      "This concerns the whole service, so it takes an admin key with no prefixes.",
    );
  }
  const isReading = scopes.includes("read") && hasScope(caller, "read");
  const requireName = isReading ? requireVisible : requireReach;
  for (const name of [params.lineage, params.source])
    if (typeof name === "string") requireName(caller, name);
}

function queryOf(request: Request): Record<string, string> {
  const entries = [...new URL(request.url).searchParams];
  const seen = new Set<string>();
  for (const [name] of entries) {
    if (seen.has(name)) throw invalidField(name.slice(0, 64), "appears twice in the query");
    seen.add(name);
  }
  return Object.fromEntries(entries);
}

/** Only an allow is 2xx, so that `curl -f … && deploy` is safe. */
function isDenial(answer: unknown): answer is Problem {
  return (
    typeof answer === "object" && answer !== null && "allowed" in answer && answer.allowed === false
  );
}
