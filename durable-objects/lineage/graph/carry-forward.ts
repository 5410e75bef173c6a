import { type Caller, requireVisible } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { factName, revisionName } from "#core/describe.ts";
import { narrowingDigest } from "#core/narrowing/identity.ts";
import { quote, Refusal } from "#core/problem.ts";
import { contentDigest } from "#core/revision.ts";
import type { PublishAnswer } from "#core/schemas/artifact.ts";
import { CLAIM_KIND } from "#core/synced-claim.ts";
import type { LineageContext } from "../context.ts";
import { findFact, nameOf, versionAt } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { rowForCopy } from "../holds/copies.ts";
import { underHolds } from "../holds/under-holds.ts";
import { failureOf } from "../pins/judge-pins.ts";
import type { FactInput } from "../pins/rows.ts";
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

/** Carrying forward pins the facts of these sources anew, so it takes the reach that publishing would. */
export function sourcesOf({ inputs }: Candidates): string[] {
  return inputs.facts.flatMap(({ fact }) => fact.source || []);
}

export function needsToCarry(context: LineageContext, all: Candidates[]): Need[] {
  const direct = all.flatMap(({ inputs }) =>
    inputs.facts.filter((pin) => pin.required && pin.fact.source !== ""),
  );
  const unmarked = all.flatMap(rowsOf).filter((row) => row.cause === null);
  return [
    ...direct.map(({ fact: { source, key, generation }, narrowing }) => ({
      source,
      key,
      ...(narrowing && { narrowed: true, valuesFrom: generation }),
    })),
    ...needsOfAll(
      context,
      unmarked.map((row) => row.id),
    ),
  ];
}

/** The pin that can stand in for a required one now, or why there is none. */
function pinToCarry(context: LineageContext, pin: FactInput): FactInput | string {
  const { generation, narrowing, row } = pin;
  const fact = findFact(context, nameOf(pin.fact));
  const name = factName(nameOf(pin.fact));
  const anew = fact && { fact, generation: fact.generation, required: true };
  if (!fact || !anew || pinStatus(context, anew) !== "fresh") return `${name} is not current`;
  const isSame = versionAt(context, pin.fact, generation)?.digest === fact.digest;
  if (!narrowing || !row) return isSame ? anew : `${name} has other content now`;
  if (row.failure === null) return row.judgedTo === null ? pin : `${name} is not current`;
  // A narrow pin keeps what it first read, so that small steps cannot add up past its condition.
  // Equal content stands in for that, which also carries it into a source's new incarnation.
  if (!isSame && fact.id !== pin.fact.id) return `${name} has other content now`;
  const read = isSame ? fact.generation : generation;
  if (failureOf(context, fact, row, read, fact.generation))
    return `the narrow pin on ${name} does not hold now`;
  return { ...anew, generation: read, narrowing, since: fact.generation };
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

  const facts = new Map<string, FactInput>();
  for (const pin of inputs.facts) {
    const carried = pin.required ? pinToCarry(context, pin) : pin;
    if (typeof carried === "string") return carried;
    const { fact, generation, since = generation, narrowing = {} } = carried;
    const name = `${fact.id}/${generation}/${since}/${narrowingDigest(narrowing)}`;
    if (!facts.get(name)?.required) facts.set(name, carried);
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
    for (const source of sourcesOf(candidates)) requireVisible(caller, source);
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
