import { type Caller, SERVICE } from "#core/access.ts";
import { HOLD_KEYS, type HoldAnswer, type HoldRequest } from "#core/hold.ts";
import { LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { LineageContext } from "../context.ts";
import { lacksValues, wantedValues } from "../pins/wanted-values.ts";
import { exists } from "../state.ts";
import type { Need } from "./book.ts";
import { adoptIncarnation, applyCopies, applyValues } from "./copies.ts";

const ANSWER_TIMEOUT_MS = 3000;
/** A hold can run out, or be overtaken by another incarnation, while a second one is awaited. */
const ROUNDS = 3;
/** How often a request lets others to the same source go first. Theirs usually cover its keys too. */
const TURNS = 20;

/**
 * Asks for the holds that an answer needs, then runs `decide` as one transaction. It runs whether or
 * not they were given, so it must itself check each one, at its own time.
 *
 * @param needs Asked again after each wait, since other requests run meanwhile.
 * @param onRefused Runs if this is about to throw, before any other request can.
 */
export function underHolds<T>(
  context: LineageContext,
  caller: Caller,
  needs: () => Need[],
  decide: () => T,
  onRefused?: () => void,
): Promise<T> {
  return loadUnderHolds(context, caller, () => ({ needs: needs() }), decide, onRefused);
}

/** As {@link underHolds}, but `decide` is handed what was last loaded. Nothing is awaited between the two. */
export async function loadUnderHolds<Loaded extends { needs: Need[] }, T>(
  context: LineageContext,
  caller: Caller,
  load: () => Loaded,
  decide: (loaded: Loaded) => T,
  onRefused?: () => void,
): Promise<T> {
  const failed = new Set<string>();
  try {
    for (let round = 0; ; round++) {
      const now = context.tick();
      context.admitWork();
      const loaded = load();
      const bySource = wantedOf(context, loaded.needs, now, round === 0 ? undefined : failed);
      if (bySource.size === 0 || round === ROUNDS)
        return context.transact(caller, () => decide(loaded));
      await holdAll(context, bySource, failed);
    }
  } catch (error) {
    onRefused?.();
    throw error;
  }
}

/** The needs to ask each source for. `failed` is given after the first round, and is not asked again. */
function wantedOf(
  context: LineageContext,
  needs: Need[],
  now: number,
  failed: Set<string> | undefined,
): Map<string, Need[]> {
  const { holds } = context;
  const isUnmet = (need: Need) => !holds.covers(need, now) || lacksValues(context, need);
  const isWanted = (need: Need) =>
    failed
      ? isUnmet(need) && !holds.isUnknown(need) && !failed.has(need.source)
      : isUnmet(need) || holds.isBehind(need);
  const bySource = new Map<string, Need[]>();
  for (const need of needs.filter(isWanted)) {
    const list = bySource.get(need.source) ?? [];
    list.push(need);
    bySource.set(need.source, list);
  }
  return bySource;
}

/** Adds the sources that do not answer to `failed`. */
function holdAll(context: LineageContext, bySource: Map<string, Need[]>, failed: Set<string>) {
  const { holds } = context;
  return Promise.all(
    [...bySource].slice(0, LIMITS.sourcesPerClosure).map(async ([source, wanted]) => {
      if (await hold(context, source, wanted)) return;
      failed.add(source);
      const behind = wanted.filter((need) => holds.isBehind(need)).map((need) => need.key);
      holds.release(source, behind);
    }),
  );
}

/** @returns False if the source did not answer. */
export async function hold(
  context: LineageContext,
  source: string,
  needs: Need[],
): Promise<boolean> {
  const { holds } = context;
  let wanted = needs;
  for (let turn = 0; wanted.length > 0; ) {
    const other = holds.pending(source);
    if (other) {
      await other;
      if (holds.hasFailed(source) || ++turn > TURNS) return false;
      const now = context.tick();
      wanted = wanted.filter(
        (need) => !holds.covers(need, now) || holds.isBehind(need) || lacksValues(context, need),
      );
      continue;
    }
    const keys = new Set([...new Set(wanted.map((need) => need.key))].slice(0, HOLD_KEYS));
    const asked = wanted.filter((need) => keys.has(need.key));
    await holds.request(source, context.tick(), () => ask(context, source, asked));
    if (holds.hasFailed(source)) return false;
    wanted = wanted.filter((need) => !keys.has(need.key));
  }
  return true;
}

async function ask(context: LineageContext, source: string, needs: Need[]): Promise<void> {
  const { holds } = context;
  const askedAt = context.tick();
  const keys = [...new Set(needs.map((need) => need.key))];
  const narrowed = wantedValues(context, needs);
  const call = context.peer<{ hold(input: HoldRequest): HoldAnswer }>(
    "source",
    source,
    ANSWER_TIMEOUT_MS,
  );
  let answer: HoldAnswer;
  try {
    answer = await call("hold", { lineage: context.name, keys, narrowed });
  } catch (error) {
    const missing = error instanceof Refusal && error.problem.code === "source_not_found";
    holds.refuse(
      source,
      missing ? `There is no source ${source}.` : `Source ${source} did not answer.`,
      missing,
    );
    return;
  }
  // If the clock went back meanwhile, this clears the holds.
  context.tick();
  if (!holds.accepts(source, answer)) return holds.release(source, keys);
  context.sentValues.take(source, answer.incarnation, answer.values, context.tick());
  if (exists(context)) {
    context.transact(SERVICE, () => {
      adoptIncarnation(context, source, answer.incarnation);
      applyCopies(context, source, holds.newest(source, answer));
      applyValues(context, source, narrowed);
    });
  }
  holds.grant(source, keys, askedAt, answer);
}
