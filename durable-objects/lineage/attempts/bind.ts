import { bindPrecondition, type Offer } from "#core/fencing/binding.ts";
import { factId } from "#core/revision.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import type { Subject } from "../gate/load.ts";
import { CLOSURE, CLOSURE_FACTS, pinsIn } from "../graph/closure.ts";

const REMEMBERED_COUNTS = 1000;

const counts = remembered((_: LineageContext) => new Map<string, number>());

/** Meets what an adapter can protect with what the revision requires. */
export function bind(context: LineageContext, subject: Subject, offer: Offer): BoundPrecondition {
  const pins = pinsIn(context, subject.row.id, offer.protects);
  const has = (fact: Offer["protects"][number]) => pins.has(factId(fact));
  return bindPrecondition(offer, { factCount: factCount(context, subject), has });
}

function factCount(context: LineageContext, { row, content }: Subject): number {
  const known = counts(context);
  const key = `${row.id}/${content.closureDigest}`;
  const text = `with recursive ${CLOSURE} select count(distinct f.id) from ${CLOSURE_FACTS}`;
  const count = known.get(key) ?? scalar(context, text, `[${row.id}]`) ?? 0;
  if (known.size >= REMEMBERED_COUNTS) known.clear();
  known.set(key, count);
  return count;
}
