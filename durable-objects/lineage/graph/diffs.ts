// Diffs are added to an answer after its transaction has ended, so none can reach a stored decision,
// a lease, history or a notification.

import { type Caller, mayRead } from "#core/access.ts";
import { Budget, stepsToRead } from "#core/budget.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { describeChanges, wordedDenial } from "#core/describe.ts";
import { valueVersion } from "#core/digest.ts";
import type { WantedValues } from "#core/hold.ts";
import type { Json } from "#core/json.ts";
import { CRON_LIMITS, NARROWING_LIMITS } from "#core/limits.ts";
import { diffFor, judge } from "#core/narrowing/judge.ts";
import { factId } from "#core/revision.ts";
import type { Change } from "#core/schemas/artifact.ts";
import type { Denial, Read } from "#core/schemas/lease.ts";
import { asBlamedBy, worded } from "#core/synced-claim.ts";
import type { LineageContext } from "../context.ts";
import { findFact, linkedIncarnation } from "../facts/rows.ts";
import { hasValue, storedValue } from "../facts/values.ts";
import { equalPins } from "../pins/rows.ts";
import type { FactRow } from "../tables.ts";
import { textsFor } from "./claims.ts";

/** A denial does not wait long for what only explains it. */
const SOURCE_TIMEOUT_MS = 1000;

type Handler<Input, Answer> = (
  context: LineageContext,
  input: Input,
  caller: Caller,
) => Promise<Answer>;

/** Wraps a call that may deny, so that its denial shows what changed to a caller who may see that. */
export function showingDiffs<Input extends object, Answer extends object>(
  handler: Handler<Input & { reads?: Read[] | undefined }, Answer>,
): Handler<Input & { reads?: Read[] | undefined }, Answer> {
  return async (context, input, caller) => {
    const answer = await handler(context, input, caller);
    if (!isDenial(answer)) return answer;
    if (!answer.changed) return { ...answer, ...wordedDenial(answer, textsFor(context, caller)) };
    const changed = await withDiffs(context, caller, answer.changed, input.reads);
    const sentence = () => describeChanges(changed);
    const detail = answer.detail.replace(describeChanges(answer.changed), sentence);
    return { ...answer, changed, detail };
  };
}

function isDenial(answer: object): answer is Denial {
  return "allowed" in answer && answer.allowed === false;
}

/**
 * These changes, with a diff, the pin's condition and a claim's sentence where the caller may read the
 * fact's home. Call it outside a transaction, and store nothing of the result.
 */
export async function withDiffs(
  context: LineageContext,
  caller: Caller,
  changes: Change[],
  reads: Read[] = [],
): Promise<Change[]> {
  const factOf = ({ reason, source, key }: Change) =>
    key !== undefined && reason !== "source_replaced" && mayRead(caller, source ?? context.name)
      ? findFact(context, { source, key })
      : undefined;
  const distinct = new Map(changes.map((change) => [JSON.stringify(change), change]));
  const fetched = await fetchValues(context, [...distinct.values()], factOf);
  const budget = new Budget(NARROWING_LIMITS.stepsPerAnswer);
  const valueAt = (fact: FactRow, generation: number | undefined): Json | undefined => {
    if (generation === undefined || budget.left <= 0) return undefined;
    const text =
      fetched.get(`${generation}/${factId(fact)}`) ?? storedValue(context, fact, generation);
    if (text === undefined) return undefined;
    budget.spend(Math.min(budget.left, 4 * stepsToRead(text)));
    return JSON.parse(text);
  };
  const textOf = asBlamedBy(changes, textsFor(context, caller));
  for (const [name, stored] of distinct) {
    const change = worded(stored, textOf);
    distinct.set(name, change);
    const fact = factOf(change);
    if (!fact || change.pinnedGeneration === undefined) continue;
    const { pinnedGeneration, narrowing, failure } = change;
    const pins = narrowing ? equalPins(context, fact.id, pinnedGeneration, narrowing) : [];
    const terms = pins[0]?.terms ?? {};
    const pinned = valueAt(fact, pinnedGeneration);
    let value =
      change.reason === "read_differs"
        ? valueRead(change, reads)
        : valueAt(fact, change.generation);
    // If the fact has since come back, it is the version that broke the pin that explains it.
    if (failure && change.reason === "changed" && judge(terms, pinned, value, budget) !== failure)
      value = valueAt(fact, pins.find((pin) => pin.failure === failure)?.failedAt ?? undefined);
    const diff =
      pinned === undefined || value === undefined ? {} : diffFor(terms, failure, pinned, value);
    distinct.set(name, { ...change, while: terms.while, ...diff });
  }
  let chars = 0;
  return changes.map((change) => {
    const shown = distinct.get(JSON.stringify(change)) ?? change;
    if (chars > NARROWING_LIMITS.diffCharsPerAnswer) return change;
    chars += JSON.stringify([shown.diff, shown.while]).length;
    return shown;
  });
}

/** A lease keeps the denial that killed it, so the read that a change names may be an earlier call's. */
function valueRead({ source, key, version }: Change, reads: Read[]): Json | undefined {
  for (const read of reads) {
    const isOfFact = read.key === key && read.source === source;
    if (!isOfFact || !("value" in read)) continue;
    if ((read.asVersion ?? valueVersion(read.value)) === version) return read.value;
  }
  return undefined;
}

/** The lineage has no values of a source's fact that is pinned whole, so it asks the source. */
async function fetchValues(
  context: LineageContext,
  changes: Change[],
  factOf: (change: Change) => FactRow | undefined,
): Promise<Map<string, string>> {
  const bySource = new Map<string, WantedValues[]>();
  for (const change of changes) {
    const fact = change.source === undefined ? undefined : factOf(change);
    if (!fact || context.holds.hasFailed(fact.source)) continue;
    const generations = [change.pinnedGeneration ?? [], change.generation ?? []]
      .flat()
      .filter((generation) => !hasValue(context, fact, generation));
    if (generations.length === 0) continue;
    const wanted = bySource.get(fact.source) ?? [];
    wanted.push({ key: fact.key, generations });
    bySource.set(fact.source, wanted);
  }
  const fetched = new Map<string, string>();
  await Promise.all(
    [...bySource].slice(0, CRON_LIMITS.atOnce).map(async ([source, wanted]) => {
      const call = context.peer<SourceCalls>("source", source, SOURCE_TIMEOUT_MS);
      const answer = await call("values", { wanted }).catch(() => undefined);
      if (!answer || answer.incarnation !== linkedIncarnation(context, source)) return;
      for (const { key, generation, value } of answer.values)
        if (value !== null) fetched.set(`${generation}/${factId({ source, key })}`, value);
    }),
  );
  return fetched;
}
