import type { Caller } from "#core/access.ts";
import { afterRefusal } from "#core/fact.ts";
import { page } from "#core/paging.ts";
import { Refusal } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { ObservationInput, ObservationPage } from "#core/schemas/observation.ts";
import type { ReadAnswer, ReadInput, SourceObserveAnswer } from "#core/schemas/source.ts";
import { checkForReader } from "./check.ts";
import { type SourceContext, wrongKind } from "./context.ts";
import { describe, factsAfter, findFact, storeFact } from "./facts.ts";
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
  let answer: ReturnType<typeof observed.observe>;
  try {
    answer = context.transact(caller, () => observed.observe(context, input));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const fact = findFact(context, input.key);
    const doubted = fact && afterRefusal(fact, input, context.now);
    if (!doubted) throw error;
    context.transact(caller, () =>
      storeFact(context, input.key, { kind: "suspect", fact: doubted }),
    );
    answer = error;
  }
  const settlement = await settle(context);
  if (answer instanceof Refusal) throw answer;
  return { ...answer, ...settlement };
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
