import type { Code } from "./codes.ts";

export interface Problem {
  code: Code;
  /** What happened, to which thing, and what to do next. */
  detail: string;
  [extension: string]: unknown;
}

/** Thrown to refuse a request. It rolls back the transaction around it, so nothing is stored. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly problem: Problem;

  constructor(code: Code, detail: string, extensions: Record<string, unknown> = {}) {
    super(detail);
    this.problem = { ...extensions, code, detail };
  }
}

/** Refuses one field of a request that passed its schema. */
export function invalidField(field: string, message: string): Refusal {
  return new Refusal("invalid_request", `${field}: ${message}`, { errors: [{ field, message }] });
}

/** What crosses RPC, which does not carry error classes. */
export type Result<T> = { ok: true; value: T } | { ok: false; problem: Problem };

export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw new Refusal(result.problem.code, result.problem.detail, result.problem);
}

/** Quotes a user's text inside a message. */
export function quote(text: string): string {
  return JSON.stringify(text);
}
