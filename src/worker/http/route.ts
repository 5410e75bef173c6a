import type * as z from "zod";
import type { Caller, Scope } from "#core/access.ts";
import type { Env } from "#platform/env.ts";

/** A request that has passed its key, its scope and its schemas. */
export interface Call<Params, Query, Body> {
  env: Env;
  request: Request;
  execution: Pick<ExecutionContext, "waitUntil">;
  caller: Caller;
  params: Params;
  query: Query;
  body: Body;
  idempotencyKey: string | undefined;
}

interface Description {
  /** The operation's name in the OpenAPI document. */
  id: string;
  method: "get" | "put" | "post" | "delete";
  /** A `{lineage}` or `{source}` in it is checked against the key's prefixes. */
  path: string;
  summary: string;
  /**
   * A list takes a key with any one of its scopes. `anyKey` needs a key of any scope, `operator` an
   * admin key with no prefixes, and `public` none. A route that `read` opens must change nothing
   * that users stored, since a key's `readPrefixes` open it too.
   */
  access: Scope | readonly Scope[] | "anyKey" | "operator" | "public";
  /** Takes an `Idempotency-Key`. */
  idempotent?: true;
  /** May answer with a denial. */
  denies?: true;
  /** What a 202 means, if the route can answer one. */
  accepted?: string;
  /** The answer's media type, if it is not JSON. */
  answerType?: string;
}

type Answer<Schema extends z.ZodType> = z.infer<Schema> | { allowed: false } | Response;

interface Definition<
  P extends z.ZodObject,
  Q extends z.ZodObject,
  B extends z.ZodType,
  A extends z.ZodType,
> extends Description {
  params?: P;
  query?: Q;
  /** Without one, the body is left unread for the handler. */
  body?: B;
  answer: A;
  handle(call: Call<z.infer<P>, z.infer<Q>, z.infer<B>>): Answer<A> | Promise<Answer<A>>;
}

export type Route = Definition<z.ZodObject, z.ZodObject, z.ZodType, z.ZodType>;

/** One definition gives a route its validation, its types and its part of the OpenAPI document. */
export function route<
  P extends z.ZodObject,
  Q extends z.ZodObject,
  B extends z.ZodType,
  A extends z.ZodType,
>(definition: Definition<P, Q, B, A>): Definition<P, Q, B, A> {
  return definition;
}

/** The scopes of which a key needs one. Empty if the route asks for none. */
export function scopesOf({ access }: Route): readonly Scope[] {
  if (access === "public" || access === "anyKey") return [];
  return access === "operator" ? ["admin"] : [access].flat();
}
