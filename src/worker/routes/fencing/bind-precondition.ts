import { type Offer, offerPrecondition } from "#core/fencing/binding.ts";
import { invalidField } from "#core/problem.ts";
import type { LeaseInput } from "#core/schemas/lease.ts";
import type { Env } from "#platform/env.ts";
import { findAdapter } from "../../fencing/adapters.ts";
import { requireAdapter } from "../../fencing/ports.ts";

/** Checks a lease's precondition against its adapter. The raw token goes no further. */
export async function bindPrecondition(
  env: Env,
  lineage: string,
  { assurance, precondition, target, effect }: LeaseInput,
): Promise<Offer | undefined> {
  if (assurance !== "fenced") {
    if (precondition) throw invalidField("precondition", 'needs assurance "fenced"');
    return undefined;
  }
  if (!precondition) throw invalidField("precondition", "is required for fenced assurance");
  const adapter = await requireAdapter(
    { findAdapter: (name) => findAdapter(env.DB, name) },
    precondition.adapter,
  );
  return offerPrecondition(precondition, adapter, { lineage, target, effect });
}
