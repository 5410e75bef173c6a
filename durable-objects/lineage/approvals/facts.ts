import { type Caller, mayRead } from "#core/access.ts";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import type { ApprovalDetail, ApprovalFact } from "#core/schemas/approval.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factById } from "../facts/rows.ts";
import { storedValue } from "../facts/values.ts";
import { CLOSURE, CLOSURE_FACTS } from "../graph/closure.ts";
import { describePin, pinStatus } from "../graph/views.ts";
import { pinsOfEdge } from "../pins/edges.ts";
import { factEdges, type RevisionRow } from "../tables.ts";

/** One of each kind among the edges that the closure of ?1 requires. */
const selectEdges = selecter(
  factEdges,
  `where (child, fact) in (with recursive ${CLOSURE} select min(e.child), e.fact from ${CLOSURE_FACTS}
     group by e.fact, e.generation, e.pins limit ?2)`,
);

/** The facts that a revision requires, with the values that the lineage has and the caller may read. */
export function factsBehind(
  context: LineageContext,
  revision: RevisionRow,
  caller: Caller,
): Pick<ApprovalDetail, "facts" | "factsTruncated"> {
  const edges = selectEdges(context, `[${revision.id}]`, APPROVAL_LIMITS.facts + 1);
  const distinct = new Map(
    edges
      .flatMap((edge) => pinsOfEdge(context, factById(context, edge.fact), edge))
      .filter((pin) => pin.required)
      .map((pin) => [`${pin.fact.id}/${pin.generation}/${pin.row?.narrowing ?? ""}`, pin]),
  );
  let room: number = APPROVAL_LIMITS.valueChars;
  const facts = [...distinct.values()]
    .slice(0, APPROVAL_LIMITS.facts)
    .map((input): ApprovalFact => {
      const { required: _, ...pin } = describePin(context, input);
      const status = pinStatus(context, input);
      if (!mayRead(caller, pin.source ?? context.name))
        return { ...pin, status, noValue: "forbidden" };
      const shown = { ...pin, while: input.narrowing?.while, status };
      const text = storedValue(context, input.fact, input.generation);
      if (text === undefined) return { ...shown, noValue: "not_kept" };
      if (text.length > room) return { ...shown, noValue: "too_large" };
      room -= text.length;
      return { ...shown, value: JSON.parse(text) };
    });
  return { facts, factsTruncated: Math.max(edges.length, distinct.size) > APPROVAL_LIMITS.facts };
}
