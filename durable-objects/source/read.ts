import type { Caller } from "#core/access.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { page } from "#core/paging.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { ObservationPage } from "#core/schemas/observation.ts";
import type { ReadAnswer, ReadInput } from "#core/schemas/source.ts";
import { checkForReader } from "./check.ts";
import { UNREAD } from "./checked.ts";
import type { SourceContext } from "./context.ts";
import { describe, factsAfter, findFact } from "./facts.ts";
import { settle } from "./holds/settle.ts";
import { readGithub } from "./kinds/github/read.ts";
import { CONTENT_KEY } from "./kinds/url/check.ts";

export async function read(
  context: SourceContext,
  input: ReadInput,
  caller: Caller,
): Promise<ReadAnswer> {
  const { kind } = context.config;
  const { stamp } = context.state;
  const observations = await (kind === "github" ? readGithub : readStored)(context, input, caller);
  // A first reading, or a fact that started anew, is a change like any other.
  if (context.state.stamp !== stamp) await settle(context);
  return { observations };
}

async function readStored(context: SourceContext, { keys, at }: ReadInput, caller: Caller) {
  if (at !== undefined) throw invalidField("at", "has a meaning for a github source only");
  if (context.config.kind === "url") {
    const other = keys.findIndex((key) => key !== CONTENT_KEY);
    if (other >= 0)
      throw invalidField(`keys.${other}`, `a url source has the one key ${CONTENT_KEY}`);
    const digest = findFact(context, CONTENT_KEY)?.digest ?? UNREAD.digest;
    if (digest === UNREAD.digest) await checkForReader(context, caller);
    if (!findFact(context, CONTENT_KEY)) {
      throw new Refusal(
        "unavailable",
        `${context.name} was changed during its first reading. Try again.`,
      );
    }
  }
  context.tick();
  let chars = 0;
  return keys.map((key) => {
    const fact = findFact(context, key);
    if (!fact) {
      throw new Refusal(
        "fact_not_found",
        `${context.name} has no fact ${quote(key)}. Observe it first.`,
      );
    }
    chars += fact.value?.length ?? 0;
    if (chars <= SOURCE_LIMITS.answerChars) return describe(context, fact);
    throw invalidField("keys", "their values are too large for one answer: read fewer at a time");
  });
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
