import { OVER_BUDGET } from "#core/budget.ts";
import { factName, revisionName } from "#core/describe.ts";
import { LIMITS } from "#core/limits.ts";
import { isNarrow, narrowingOf } from "#core/narrowing/identity.ts";
import { requireNarrowing } from "#core/narrowing/judge.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import { sortPins } from "#core/revision.ts";
import type { ArtifactInput, FactPin } from "#core/schemas/artifact.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import type { Need } from "../holds/book.ts";
import { rowForPin } from "../holds/copies.ts";
import { tooMuchToJudge } from "../pins/edges.ts";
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
      const values = isNarrow(pin) && { narrowed: true, valuesFrom: pin.generation };
      needs.push({ source: pin.source, key: pin.key, atLeast: pin, ...values });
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

export function resolvePins(context: LineageContext, { id, dependencies }: ArtifactInput): Inputs {
  requireConditions(context, dependencies);
  const pins = sortPins(id, dependencies);
  return {
    facts: pins.facts.map((pin) => ({
      fact: resolveFact(context, pin),
      generation: pin.generation,
      required: pin.required,
      narrowing: narrowingOf(pin),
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

function requireConditions(context: LineageContext, pins: ArtifactInput["dependencies"]): void {
  for (const [index, pin] of pins.entries()) {
    if ("artifact" in pin || pin.while === undefined) continue;
    try {
      context.judging.budget.spend(requireNarrowing(`dependencies.${index}`, pin));
    } catch (error) {
      throw error === OVER_BUDGET ? tooMuchToJudge() : error;
    }
  }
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
