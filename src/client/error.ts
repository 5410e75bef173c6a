import type { Code } from "#core/codes.ts";
import type { Problem } from "#core/problem.ts";

/** The service's codes, and those for a request that got no usable answer. */
export type ErrorCode = Code | "unreachable" | "timeout" | "bad_answer";

/**
 * A refused or failed request. A denial is never an error: it is a value with `allowed: false`.
 *
 * @example if (error instanceof StillholdsError && error.code === "generation_conflict") …
 */
export class StillholdsError extends Error {
  override name = "StillholdsError";
  /** The HTTP status, if the service answered. */
  readonly status: number | undefined;
  /** The service's problem document, with fields such as `errors` or `currentGeneration`. */
  readonly problem: Problem | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    details: { status?: number; problem?: Problem; cause?: unknown } = {},
  ) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.status = details.status;
    this.problem = details.problem;
  }
}
