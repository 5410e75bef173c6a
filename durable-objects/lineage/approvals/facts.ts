import { type Caller, mayRead } from "#core/access.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import type { ApprovalDetail, ApprovalFact } from "#core/schemas/approval.ts";
import { worded } from "#core/synced-claim.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factById } from "../facts/rows.ts";
import { storedValue } from "../facts/values.ts";
import { claimBehind, textsFor } from "../graph/claims.ts";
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
      const claim = claimBehind(context, pin, { fact: input.fact.id, generation: pin.generation });
      const terms = { ...pin, while: input.narrowing?.while, status, claim };
      const shown = claim ? worded(terms, textsFor(context, caller)) : terms;
      const text = storedValue(context, input.fact, input.generation);
      if (text === undefined) return { ...shown, noValue: "not_kept" };
      if (text.length > room) return { ...shown, noValue: "too_large" };
      room -= text.length;
      return { ...shown, value: JSON.parse(text) };
    });
  return { facts, factsTruncated: Math.max(edges.length, distinct.size) > APPROVAL_LIMITS.facts };
}

/**
 * A lineage keeps no value of a source's fact that is pinned whole, so this asks each source for the
 * version that was pinned. Call it outside a transaction.
 */
export async function withSourceValues(
  context: LineageContext,
  facts: ApprovalFact[],
): Promise<ApprovalFact[]> {
  const lacking = facts.filter(({ noValue }) => noValue === "not_kept");
  const found = new Map<ApprovalFact, ApprovalFact>();
  let room: number = APPROVAL_LIMITS.valueChars;
  const ask = async (source: string) => {
    const own = lacking.filter((fact) => fact.source === source);
    const wanted = own.map(({ key, generation }) => ({ key, generations: [generation] }));
    const call = context.peer<SourceCalls>("source", source, APPROVAL_LIMITS.sourceMs);
    // The approval is worth showing without the values of a source that is down or deleted.
    const answer = await call("values", { wanted }).catch(() => undefined);
    const sent = new Map(answer?.values.map((one) => [`${one.digest}/${one.key}`, one.value]));
    for (const fact of own) {
      const text = sent.get(`${fact.digest}/${fact.key}`);
      if (!text) continue;
      const fits = text.length <= room;
      if (fits) room -= text.length;
      const shown = fits ? { value: JSON.parse(text) } : { noValue: "too_large" as const };
      found.set(fact, { ...fact, noValue: undefined, ...shown });
    }
  };
  await Promise.all([...new Set(lacking.flatMap(({ source }) => source ?? []))].map(ask));
  return facts.map((fact) => found.get(fact) ?? fact);
}
