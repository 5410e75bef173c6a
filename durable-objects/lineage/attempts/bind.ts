import { bindPrecondition, type Offer } from "#core/fencing/binding.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { factId } from "#core/revision.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { nameOf } from "../facts/rows.ts";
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

/** The first of a revision's facts that its token does not protect, by name. */
export function unprotectedFacts(
  context: LineageContext,
  revision: number,
  { protects, coverage }: BoundPrecondition,
): FactRef[] | undefined {
  if (coverage === "full") return undefined;
  const most = FENCING_LIMITS.namedUnprotected;
  const rows = context.sql.exec<{ source: string; key: string }>(
    `with recursive ${CLOSURE} select distinct f.source, f.key from ${CLOSURE_FACTS}
     order by f.source, f.key limit ?2`,
    `[${revision}]`,
    most + protects.length,
  );
  const protectedIds = new Set(protects.map(factId));
  return Array.from(rows, nameOf)
    .filter((fact) => !protectedIds.has(factId(fact)))
    .slice(0, most);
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
