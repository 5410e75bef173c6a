import { type Caller, mayRead } from "#core/access.ts";
import { summarize } from "#core/narrowing/identity.ts";
import type { ArtifactSummary, Edge, Status } from "#core/schemas/artifact.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { factsById, isSuspect, nameOf, versionAt } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { pinsOfEdge } from "../pins/edges.ts";
import { type FactInput, isBroken } from "../pins/rows.ts";
import type { RevisionRow } from "../tables.ts";
import { changeOf } from "./changes.ts";
import { NEED, type NeedRow, needsOfAll, toNeed } from "./closure.ts";
import {
  contentOf,
  factEdgesOf,
  findCause,
  refOf,
  retiredAt,
  revisionById,
  revisionEdgesOf,
} from "./rows.ts";
import { type StatusOf, statusesOf } from "./statuses.ts";

export function summaryOf(
  context: LineageContext,
  row: RevisionRow,
  status: Status,
): ArtifactSummary {
  const content = contentOf(context, row);
  const cause = row.cause === null ? undefined : findCause(context, row.cause);
  return {
    ...refOf(row),
    kind: content.kind,
    status,
    completeness: content.completeness,
    action: content.action,
    payloadDigest: content.payloadDigest,
    closureDigest: content.closureDigest,
    effectDigests: content.effectDigests ?? undefined,
    publishedAt: timestamp(content.publishedAt),
    expiresAt: optionalTimestamp(row.expiresAt),
    retiredAt: optionalTimestamp(retiredAt(context, row)),
    staleSince: cause && timestamp(Math.max(cause.at, content.publishedAt)),
    cause: cause && changeOf(context, cause),
  };
}

export function summariesOf(context: LineageContext, rows: RevisionRow[]): ArtifactSummary[] {
  const statusOf = statusesOf(context, rows);
  return rows.map((row) => summaryOf(context, row, statusOf(row)));
}

/** A revision's direct dependencies, with the rows that they name. */
export interface Inputs {
  facts: FactInput[];
  parents: { row: RevisionRow; required: boolean }[];
}

export function inputsOf(context: LineageContext, { id }: RevisionRow): Inputs {
  const edges = new Map(factEdgesOf(context, id).map((edge) => [edge.fact, edge]));
  return {
    facts: factsById(context, [...edges.keys()]).flatMap((fact) => {
      const edge = edges.get(fact.id);
      return edge ? pinsOfEdge(context, fact, edge) : [];
    }),
    parents: revisionEdgesOf(context, id).map(({ parent, required }) => ({
      row: revisionById(context, parent),
      required,
    })),
  };
}

/** The holds needed to show these revisions and their direct dependencies, optional ones included. */
export function needsToShow(context: LineageContext, rows: RevisionRow[]): Need[] {
  const ids = rows.map((row) => row.id);
  const direct = context.sql
    .exec<NeedRow>(
      `select ${NEED} from json_each(?) ids cross join fact_edges e on e.child = ids.value
       cross join facts f on f.id = e.fact where f.source != '' and not f.replaced group by +f.id`,
      JSON.stringify(ids),
    )
    .toArray();
  const parents = ids.flatMap((id) => revisionEdgesOf(context, id).map((edge) => edge.parent));
  return [...direct.map(toNeed), ...needsOfAll(context, [...ids, ...parents])];
}

export function pinStatus(context: LineageContext, pin: FactInput): Status {
  if (isBroken(pin)) return "stale";
  const { fact, row } = pin;
  if (row && row.judgedTo !== null) return "suspect";
  const unheld = fact.source !== "" && !context.holds.covers(fact, context.now);
  return unheld || isSuspect(context, fact) ? "suspect" : "fresh";
}

/** A pin as history has it: with the version and digest that it read, and its condition as a digest. */
export function describePin(
  context: LineageContext,
  { fact, generation, required, narrowing = {} }: FactInput,
) {
  const pinned = versionAt(context, fact, generation);
  return {
    ...nameOf(fact),
    generation,
    required,
    version: pinned?.version,
    digest: pinned?.digest ?? undefined,
    ...summarize(narrowing),
  };
}

export function edgesOf(
  context: LineageContext,
  inputs: Inputs,
  statusOf: StatusOf,
  caller: Caller,
): Edge[] {
  return [
    ...inputs.facts.map((pin) => ({
      ...describePin(context, pin),
      while: mayRead(caller, pin.fact.source || context.name) ? pin.narrowing?.while : undefined,
      status: pinStatus(context, pin),
    })),
    ...inputs.parents.map(({ row, required }) => ({
      artifact: row.artifact,
      revision: row.revision,
      required,
      status: statusOf(row),
    })),
  ];
}
