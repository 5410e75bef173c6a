import { invalidField } from "../../../core/problem.ts";
import type { LeaseInput } from "../../../core/schemas/lease.ts";
import type { BoundPrecondition } from "../../../core/schemas/precondition.ts";
import type { Env } from "../../../platform/env.ts";

/** Turns a lease's precondition into what the lineage keeps. The raw token goes no further. */
export async function bindPrecondition(
  _env: Env,
  _lineage: string,
  input: LeaseInput,
): Promise<BoundPrecondition | undefined> {
  if (input.assurance === "fenced")
    throw invalidField("precondition", "is required for fenced assurance");
  return undefined;
}
