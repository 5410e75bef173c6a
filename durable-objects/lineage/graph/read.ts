import type { Caller } from "#core/access.ts";
import type { RevisionSelector } from "#core/calls/lineage.ts";
import { page } from "#core/paging.ts";
import { invalidField } from "#core/problem.ts";
import type { Artifact, ArtifactPage, ArtifactQuery } from "#core/schemas/artifact.ts";
import { CLAIM_PREFIX, worded } from "#core/synced-claim.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { underHolds } from "../holds/under-holds.ts";
import { revisions } from "../tables.ts";
import { changesIn, pathToCause } from "./changes.ts";
import { textsFor } from "./claims.ts";
import { needsOfAll } from "./closure.ts";
import { withDiffs } from "./diffs.ts";
import { doubtsIn } from "./doubts.ts";
import { contentOf, payloadOf, requireRevision } from "./rows.ts";
import { statusesOf } from "./statuses.ts";
import { edgesOf, inputsOf, needsToShow, summariesOf, summaryOf } from "./views.ts";

/** For a query on `revisions`: keeps each artifact's latest. */
export const IS_LATEST =
  "revisions.revision = (select latest from artifacts where artifacts.id = revisions.artifact)";
const OF_KIND = "(?3 is null or (select kind from contents where contents.id = revisions.id) = ?3)";
const FOUND = `(?4 is null or instr(lower(artifact), lower(?4)) or case
  when substr(artifact, 1, ${CLAIM_PREFIX.length}) = '${CLAIM_PREFIX}' then instr(
    lower((select nullif(payload, '') ->> 'text' from payloads where payloads.id = revisions.id)), lower(?4)
  ) end)`;

const selectLatest = selecter(
  revisions,
  `where id > ?1 and ${FOUND} and ${IS_LATEST} and ${OF_KIND} order by id limit ?2`,
);
const selectOfArtifact = selecter(
  revisions,
  `where artifact = ?4 and revision > ?1 and ${OF_KIND} order by revision limit ?2`,
);

export async function getArtifact(
  context: LineageContext,
  selector: RevisionSelector,
  caller: Caller,
): Promise<{ artifact: Artifact }> {
  const needs = () => needsToShow(context, [requireRevision(context, selector)]);
  const { artifact } = await underHolds(context, caller, needs, (): { artifact: Artifact } => {
    const row = requireRevision(context, selector);
    const inputs = inputsOf(context, row);
    const statusOf = statusesOf(context, [row, ...inputs.parents.map((parent) => parent.row)]);
    const status = statusOf(row);
    const payload = payloadOf(context, row);
    return {
      artifact: {
        ...summaryOf(context, row, status),
        payload: payload === "" ? undefined : JSON.parse(payload),
        dependencies: edgesOf(context, inputs, statusOf, caller),
        ...(status === "stale" && {
          changed: changesIn(context, row),
          path: pathToCause(context, row).path,
        }),
        ...(status === "suspect" && {
          suspect: doubtsIn(context, contentOf(context, row), { waivable: false }).suspect,
        }),
      },
    };
  });
  const changed = artifact.changed && (await withDiffs(context, caller, artifact.changed));
  const suspect = artifact.suspect?.map((fact) => worded(fact, textsFor(context, caller)));
  return { artifact: { ...artifact, changed, suspect } };
}

export function listArtifacts(
  context: LineageContext,
  query: ArtifactQuery,
  caller: Caller,
): Promise<ArtifactPage> {
  const { id, kind = null, search = null, after = 0 } = query;
  if (id !== undefined && search !== null) throw invalidField("search", "does not go with id");
  const load = () =>
    id === undefined
      ? page(
          query.limit,
          (size) => selectLatest(context, after, size, kind, search),
          (row) => row.id,
        )
      : page(
          query.limit,
          (size) => selectOfArtifact(context, after, size, kind, id),
          (row) => row.revision,
        );
  const needs = () =>
    needsOfAll(
      context,
      load()
        .rows.filter((row) => row.cause === null)
        .map((row) => row.id),
    );
  return underHolds(context, caller, needs, () => {
    const { rows, next } = load();
    return { artifacts: summariesOf(context, rows), next };
  });
}
