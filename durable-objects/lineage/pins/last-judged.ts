import { valueVersion } from "#core/digest.ts";
import { factId } from "#core/revision.ts";
import type { JudgedPin } from "#core/schemas/audit.ts";
import type { Read } from "#core/schemas/lease.ts";
import { remembered } from "#platform/object/remembered.ts";
import type { LineageContext } from "../context.ts";
import { factById, nameOf, versionAt } from "../facts/rows.ts";
import { narrowPinsIn } from "../graph/closure.ts";
import type { ContentRow, FactRow, PinRow } from "../tables.ts";
import { judgementCount, pinRow } from "./rows.ts";

const REMEMBERED_CLOSURES = 100;

const memory = remembered((_: LineageContext) => ({
  judgements: 0,
  closures: new Map<number, JudgedPin[]>(),
}));

/** The version that a pin was last judged on. Undefined if its first value has not arrived. */
export function lastJudged(
  context: LineageContext,
  fact: FactRow,
  pin: PinRow,
): { version: string; generation: number } | undefined {
  const generation = pin.failedAt ?? pin.judgedTo ?? fact.generation;
  if (generation < pin.since) return undefined;
  const seen = generation === fact.generation ? fact : versionAt(context, fact, generation);
  return seen && { version: seen.version, generation };
}

/** For a decision's event: what each narrow pin of its closure was last judged on. */
export function judgedPins(
  context: LineageContext,
  content: ContentRow,
  reads: Read[] = [],
): JudgedPin[] | undefined {
  if (!content.narrow) return undefined;
  const known = memory(context);
  const judgements = judgementCount(context);
  if (known.judgements !== judgements || known.closures.size >= REMEMBERED_CLOSURES)
    known.closures.clear();
  known.judgements = judgements;
  const pins = known.closures.get(content.id) ?? load(context, content.id);
  known.closures.set(content.id, pins);
  const byFact = new Map(reads.map((read) => [factId(read), read]));
  return pins.map((pin) => {
    const read = byFact.get(factId(pin));
    if (!read || !("value" in read)) return pin;
    return { ...pin, judgedOn: { version: read.asVersion ?? valueVersion(read.value) } };
  });
}

function load(context: LineageContext, id: number): JudgedPin[] {
  return narrowPinsIn(context, id).map((pin) => {
    const fact = factById(context, pin.fact);
    const judgedOn = lastJudged(context, fact, pinRow(context, fact.id, pin));
    return { ...nameOf(fact), generation: pin.generation, narrowing: pin.narrowing, judgedOn };
  });
}
