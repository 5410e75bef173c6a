import type { Context } from "hono";
import { type Caller, requireReach, requireScope } from "../../core/access.ts";
import { invalidField, type Problem, Refusal } from "../../core/problem.ts";
import * as field from "../../core/schemas/fields.ts";
import { validate } from "../../core/validate.ts";
import type { Env } from "../../platform/env.ts";
import { authenticate, requireAdminSecret } from "../keys/authenticate.ts";
import { decodeJson, readBytes } from "./body.ts";
import { failure, json, problem } from "./respond.ts";
import type { Route } from "./route.ts";

const ANONYMOUS: Caller = { id: "anonymous", name: "anonymous", scopes: [] };

/** What a deployment with no admin secret still answers. */
const ALWAYS_OPEN = ["/health", "/openapi.json"];

/** Key, scope, path, query, body, handler: in that order, so that a stranger's body is never read. */
export async function serveRoute(
  route: Route,
  hono: Context<{ Bindings: Env }>,
): Promise<Response> {
  const { env } = hono;
  const request = hono.req.raw;
  try {
    if (!ALWAYS_OPEN.includes(route.path)) requireAdminSecret(env);
    const caller = route.access === "public" ? ANONYMOUS : await authenticate(env, request);
    const params = validate(route.params ?? field.empty, hono.req.param(), "path");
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
      execution: hono.executionCtx,
      caller,
      params,
      query,
      body,
      idempotencyKey,
    });
    if (answer instanceof Response) return answer;
    return isDenial(answer) ? problem(answer) : json(answer);
  } catch (error) {
    return failure(error);
  }
}

function authorize({ access }: Route, caller: Caller, params: Record<string, unknown>): void {
  if (access === "public") return;
  if (access !== "anyKey") requireScope(caller, access === "operator" ? "admin" : access);
  if (access === "operator" && caller.prefixes) {
    throw new Refusal(
      "forbidden",
      "This concerns the whole service, so it takes an admin key with no prefixes.",
    );
  }
  for (const name of [params.lineage, params.source])
    if (typeof name === "string") requireReach(caller, name);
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
