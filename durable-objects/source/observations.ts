import type { Caller } from "#core/access.ts";
import { page } from "#core/paging.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { ObservationInput, ObservationPage } from "#core/schemas/observation.ts";
import type { ReadAnswer, ReadInput, SourceObserveAnswer } from "#core/schemas/source.ts";
import { checkForReader } from "./check.ts";
import { type SourceContext, wrongKind } from "./context.ts";
import { describe, factsAfter } from "./facts.ts";
import { settle } from "./holds/settle.ts";
import { kindOf } from "./kinds/index.ts";

export async function observe(
  context: SourceContext,
  input: ObservationInput,
  caller: Caller,
): Promise<SourceObserveAnswer> {
  const { observed } = kindOf(context.config);
  if (!observed) {
    throw wrongKind(context, "It finds its own facts: only a push source takes observations.");
  }
  const answer = context.transact(caller, () => observed.observe(context, input));
  return { ...answer, ...(await settle(context)) };
}

export async function read(
  context: SourceContext,
  input: ReadInput,
  caller: Caller,
): Promise<ReadAnswer> {
  const { stamp } = context.state;
  const check = (at?: string) => checkForReader(context, caller, at);
  const observations = await kindOf(context.config).read(context, input, { caller, check });
  // A first reading, or a fact that started anew, is a change like any other.
  if (context.state.stamp !== stamp) await settle(context);
  return { observations };
}

/** Values are left out, since a page of them could be very large. */
export function listObservations(
  context: SourceContext,
  { after = 0, limit }: PageQuery,
): ObservationPage {
  const { rows, next } = page(
    limit,
    (most) => factsAfter(context, after, most),
    ({ id }) => id,
  );
  return { observations: rows.map((fact) => describe(context, { ...fact, value: null })), next };
}
