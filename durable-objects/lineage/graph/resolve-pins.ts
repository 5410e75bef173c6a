import { factName, revisionName } from "#core/describe.ts";
import { LIMITS } from "#core/limits.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import type { Pins } from "#core/revision.ts";
import type { ArtifactInput, FactPin } from "#core/schemas/artifact.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { rowForPin } from "../holds/copies.ts";
import { exists } from "../state.ts";
import type { FactRow } from "../tables.ts";
import { needsOfAll } from "./closure.ts";
import { findRevision, refOf, retiredAt } from "./rows.ts";
import type { Inputs } from "./views.ts";

/** The holds needed to publish these artifacts: on what they pin, and on what their parents rest on. */
export function needsToPublish(context: LineageContext, artifacts: ArtifactInput[]): Need[] {
  const needs: Need[] = [];
  const parents = new Set<number>();
  for (const pin of artifacts.flatMap((artifact) => artifact.dependencies)) {
    if ("artifact" in pin) {
      const row = exists(context)
        ? findRevision(context, { id: pin.artifact, revision: pin.revision })
        : undefined;
      if (row?.cause === null) parents.add(row.id);
    } else if (pin.source !== undefined) {
      needs.push({ source: pin.source, key: pin.key, atLeast: pin });
    }
  }
  if (new Set(needs.map((need) => need.source)).size > LIMITS.sourcesPerClosure) {
    throw invalidField(
      "dependencies",
      `name more than the limit of ${LIMITS.sourcesPerClosure} sources`,
    );
  }
  return parents.size > 0 ? [...needs, ...needsOfAll(context, [...parents])] : needs;
}

export function resolvePins(context: LineageContext, pins: Pins): Inputs {
  return {
    facts: pins.facts.map((pin) => ({
      fact: resolveFact(context, pin),
      generation: pin.generation,
      required: pin.required,
    })),
    parents: pins.revisions.map(({ artifact: id, revision, required }) => {
      const row = findRevision(context, { id, revision });
      if (!row) {
        throw new Refusal(
          "dependency_not_found",
          `dependencies: there is no ${revisionName({ id, revision })}. Publish it first.`,
        );
      }
      if (required && retiredAt(context, row) !== null) {
        throw new Refusal(
          "artifact_retired",
          `dependencies: ${revisionName(refOf(row))} is retired, so nothing can be built on it.`,
        );
      }
      return { row, required };
    }),
  };
}

function resolveFact(context: LineageContext, pin: FactPin): FactRow {
  const fact =
    pin.source === undefined
      ? findFact(context, pin)
      : rowForPin(context, { ...pin, source: pin.source });
  if (!fact)
    throw new Refusal(
      "dependency_not_found",
      `dependencies: there is no fact ${factName(pin)}. Observe it first.`,
    );
  if (pin.generation <= fact.generation) return fact;
  throw new Refusal(
    "dependency_not_found",
    `dependencies: ${factName(pin)} is at generation ${fact.generation}, so ${pin.generation} cannot have been read.`,
  );
}
