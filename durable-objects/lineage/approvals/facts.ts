import { type Caller, mayRead } from "#core/access.ts";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import type { ApprovalDetail, ApprovalFact } from "#core/schemas/approval.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factsById } from "../facts/rows.ts";
import { CLOSURE, CLOSURE_FACTS } from "../graph/closure.ts";
import { describePin, pinStatus } from "../graph/views.ts";
import { factValues, type RevisionRow } from "../tables.ts";

const selectValue = selecter(factValues, "where fact = ?");

/** The facts that a revision requires, with the values that the lineage has and the caller may read. */
export function factsBehind(
  context: LineageContext,
  revision: RevisionRow,
  caller: Caller,
): Pick<ApprovalDetail, "facts" | "factsTruncated"> {
  const pins = context.sql
    .exec<{ fact: number; generation: number }>(
      `with recursive ${CLOSURE} select distinct e.fact, e.generation from ${CLOSURE_FACTS} limit ?2`,
      `[${revision.id}]`,
      APPROVAL_LIMITS.facts + 1,
    )
    .toArray();
  let room: number = APPROVAL_LIMITS.valueChars;
  const facts = pins.slice(0, APPROVAL_LIMITS.facts).flatMap(({ fact: id, generation }) =>
    factsById(context, [id]).map((fact): ApprovalFact => {
      const { required: _, ...pin } = describePin(context, { fact, generation, required: true });
      const shown = { ...pin, status: pinStatus(context, fact, generation) };
      if (!mayRead(caller, pin.source ?? context.name)) return { ...shown, noValue: "forbidden" };
      const text = fact.generation === generation ? selectValue(context, id)[0]?.value : undefined;
      if (text === undefined) return { ...shown, noValue: "not_kept" };
      if (text.length > room) return { ...shown, noValue: "too_large" };
      room -= text.length;
      return { ...shown, value: JSON.parse(text) };
    }),
  );
  return { facts, factsTruncated: pins.length > APPROVAL_LIMITS.facts };
}
