import { type Caller, requireVisible } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { factName, revisionName } from "#core/describe.ts";
import { quote, Refusal } from "#core/problem.ts";
import { CLAIM_KIND, contentDigest } from "#core/revision.ts";
import type { PublishAnswer } from "#core/schemas/artifact.ts";
import type { LineageContext } from "../context.ts";
import { findFact, nameOf, versionAt } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { rowForCopy } from "../holds/copies.ts";
import { underHolds } from "../holds/under-holds.ts";
import type { RevisionRow } from "../tables.ts";
import { addRevision } from "./add-revision.ts";
import { needsOfAll } from "./closure.ts";
import { whyAskAgain } from "./human-decision.ts";
import { claimPublication } from "./publications.ts";
import { publishAnswer } from "./publish.ts";
import { contentOf, findRevision, payloadOf, refOf, requireRevision, retiredAt } from "./rows.ts";
import { type StatusOf, statusesOf } from "./statuses.ts";
import { type Inputs, inputsOf, pinStatus } from "./views.ts";

/** A revision's inputs, and the latest revision of each parent, which might stand in for it. */
export interface Candidates {
  row: RevisionRow;
  inputs: Inputs;
  latest: Map<string, RevisionRow>;
}

export function candidatesFor(context: LineageContext, row: RevisionRow): Candidates {
  const inputs = inputsOf(context, row);
  const latest = inputs.parents.flatMap(
    (parent) => findRevision(context, { id: parent.row.artifact, revision: "latest" }) ?? [],
  );
  return { row, inputs, latest: new Map(latest.map((parent) => [parent.artifact, parent])) };
}

export function rowsOf({ row, inputs, latest }: Candidates): RevisionRow[] {
  return [row, ...inputs.parents.map((parent) => parent.row), ...latest.values()];
}

export function needsToCarry(context: LineageContext, all: Candidates[]): Need[] {
  const direct = all.flatMap(({ inputs }) =>
    inputs.facts.filter((pin) => pin.required && pin.fact.source !== ""),
  );
  const unmarked = all.flatMap(rowsOf).filter((row) => row.cause === null);
  return [
    ...direct.map(({ fact: { source, key } }) => ({ source, key })),
    ...needsOfAll(
      context,
      unmarked.map((row) => row.id),
    ),
  ];
}

/** The inputs that the same payload could be published on now, or why there are none. */
export function inputsToCarry(
  context: LineageContext,
  { row, inputs, latest }: Candidates,
  statusOf: StatusOf,
): Inputs | string {
  if (contentOf(context, row).kind === CLAIM_KIND) return "claims are never carried forward";
  if (retiredAt(context, row) !== null) return "it is retired";
  if (statusOf(row) !== "stale") return "it is not stale";

  const facts = new Map<number, Inputs["facts"][number]>();
  for (const pin of inputs.facts) {
    if (!pin.required) {
      facts.set(pin.fact.id, pin);
      continue;
    }
    const fact = findFact(context, nameOf(pin.fact));
    const name = factName(nameOf(pin.fact));
    if (!fact || pinStatus(context, fact, fact.generation) !== "fresh")
      return `${name} is not current`;
    if (versionAt(context, pin.fact, pin.generation)?.digest !== fact.digest)
      return `${name} has other content now`;
    facts.set(fact.id, { fact, generation: fact.generation, required: true });
  }

  const content = (of: RevisionRow) => {
    const { payloadDigest, effectDigests } = contentOf(context, of);
    return contentDigest(payloadDigest, effectDigests);
  };
  const parents = new Map(
    inputs.parents.filter((pin) => !pin.required).map((pin) => [pin.row.id, pin]),
  );
  for (const pin of inputs.parents.filter((parent) => parent.required)) {
    const usable = [pin.row, latest.get(pin.row.artifact)].find(
      (other) => other && statusOf(other) === "fresh" && retiredAt(context, other) === null,
    );
    if (!usable) return `${quote(pin.row.artifact)} has no fresh revision yet`;
    if (content(usable) !== content(pin.row))
      return `${quote(pin.row.artifact)} has other content now`;
    parents.set(usable.id, { row: usable, required: true });
  }
  const carried = { facts: [...facts.values()], parents: [...parents.values()] };
  const isPersons = contentOf(context, row).action === "human";
  return (isPersons && whyAskAgain(context, row, carried)) || carried;
}

/** Publishes the latest revision's payload again, if all that it pinned has the same content now. */
export function carryForward(
  context: LineageContext,
  { id, idempotencyKey }: InputOf<LineageCalls["carryForward"]>,
  caller: Caller,
): Promise<PublishAnswer> {
  const load = () => {
    const candidates = candidatesFor(context, requireRevision(context, { id, revision: "latest" }));
    // It pins these anew, so it takes the reach that publishing them would.
    for (const { fact } of candidates.inputs.facts)
      if (fact.source !== "") requireVisible(caller, fact.source);
    return candidates;
  };
  return underHolds(
    context,
    caller,
    () => needsToCarry(context, [load()]),
    () => {
      const { firstRevision, repeated } = claimPublication(context, idempotencyKey, {
        carryForward: id,
      });
      if (repeated) return publishAnswer(context, firstRevision, 0);
      const candidates = load();
      const { row } = candidates;
      // After a new incarnation of a source, its facts have no rows until something pins them.
      for (const { fact } of candidates.inputs.facts) if (fact.replaced) rowForCopy(context, fact);
      const inputs = inputsToCarry(context, candidates, statusesOf(context, rowsOf(candidates)));
      if (typeof inputs === "string") {
        throw new Refusal(
          "cannot_carry_forward",
          `${revisionName(refOf(row))} cannot be carried forward: ${inputs}.`,
        );
      }
      const { staleCount } = addRevision(context, {
        ...contentOf(context, row),
        artifact: id,
        payload: payloadOf(context, row),
        expiresAt: row.expiresAt,
        inputs,
        carriedFrom: row.revision,
      });
      return publishAnswer(context, firstRevision, staleCount);
    },
  );
}
