// A lineage judges narrow pins on values, so a source sends those of the keys that are narrowed. It
// keeps replaced values for a time, since a pin may name a generation that was read a while ago.

import { SERVICE } from "#core/access.ts";
import type { SentValue, WantedValues } from "#core/hold.ts";
import { LIMITS, NARROWING_LIMITS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { inserter, scalar, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "../context.ts";
import { facts, pastValues } from "../tables.ts";

type Fact = typeof facts.$inferSelect;

const BYTES_PER_ENTRY = 64;

const selectFact = selecter(facts, "where key = ? and dropped = 0");
const selectPast = selecter(pastValues, "where key = ? and generation = ?");
const insertPast = inserter(pastValues, "on conflict do nothing");
const encoder = new TextEncoder();

const usableValue = ({ state, value }: Fact) =>
  state === "disputed" || state === "revoked" ? null : value;

/** Call when a fact leaves a generation. It also drops the values that are now too far behind. */
export function keepPastValue(context: SourceContext, before: Fact, after: Fact): void {
  const { recentValueMs, recentGenerations, largeValueBytes, largeValueGenerations } =
    NARROWING_LIMITS;
  const value = usableValue(before);
  if (value !== null) insertPast(context, { ...before, value, until: context.now + recentValueMs });
  const drop = `delete from past_values where key = ?1 and generation >= ?2 - ?4 and generation < ?3 - ?4
    and length(cast(value as blob)) > ?5`;
  const range = [before.key, before.generation, after.generation];
  context.sql.exec(drop, ...range, recentGenerations, 0);
  context.sql.exec(drop, ...range, largeValueGenerations, largeValueBytes);
}

/** For a new incarnation, whose generations no earlier read can name. */
export function dropPastValues(context: SourceContext): void {
  context.sql.exec("delete from past_values");
}

export const pastValuesJob: Job<SourceContext> = {
  name: "past-values",
  dueAt(context) {
    const first = scalar(context, "select min(until) from past_values");
    // Waiting longer lets one run drop many, where a busy source would otherwise be woken for each.
    return first === null ? null : first + NARROWING_LIMITS.recentValueMs;
  },
  run(context) {
    context.transact(SERVICE, () => {
      context.sql.exec(
        `delete from past_values where (key, generation) in (
           select key, generation from past_values where until <= ? limit ${LIMITS.batchItems})`,
        context.now,
      );
    });
  },
};

/** As many of the wanted values as fit in one answer. The lineage asks again for the rest. */
export function valuesFor(context: SourceContext, wanted: WantedValues[]): SentValue[] {
  const sent: SentValue[] = [];
  let bytes = 0;
  for (const { key, generations, after = Infinity } of wanted) {
    const [fact] = selectFact(context, key);
    if (!fact) continue;
    const asked = new Set(
      fact.generation > after ? [...generations, fact.generation] : generations,
    );
    for (const generation of asked) {
      if (generation > fact.generation) continue;
      const [kept] =
        generation === fact.generation
          ? [{ ...fact, value: usableValue(fact) }]
          : selectPast(context, key, generation);
      const { version = "", digest = "", value = null } = kept ?? {};
      bytes += BYTES_PER_ENTRY + encoder.encode(key + version + digest + (value ?? "")).length;
      if (bytes > NARROWING_LIMITS.sentValueBytes && sent.length > 0) return sent;
      sent.push({ key, generation, version, digest, value });
    }
  }
  return sent;
}

/** Gives values without a hold, for a diff. Only lineages call it, once they have checked their caller. */
export function values(
  context: SourceContext,
  { wanted }: { wanted: WantedValues[] },
): { incarnation: string; values: SentValue[] } {
  return { incarnation: context.state.incarnation, values: valuesFor(context, wanted) };
}
