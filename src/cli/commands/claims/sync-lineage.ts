import { type CheckOptions, runCheck } from "#claims/check.ts";
import { withContext } from "#claims/context.ts";
import { isBroken, isFinal } from "#claims/state.ts";
import type { ClaimRecord } from "#claims/store/record.ts";
import { byId, findClaim, inDependencyOrder } from "#claims/store/store.ts";
import { StillholdsError } from "#client/error.ts";
import type { Lineage } from "#client/lineage.ts";
import { LIMITS } from "#core/limits.ts";
import type { ArtifactInput, ArtifactSummary } from "#core/schemas/artifact.ts";
import type { Observation } from "#core/schemas/observation.ts";
import { CLAIM_KIND, CLAIM_PREFIX } from "#core/synced-claim.ts";

import { doubt, keysOf, observationsFor } from "./sync-facts.ts";

/** Packs groups into batches within the service's limits, and splits no group. */
function* batches<T>(groups: readonly T[][]): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const group of groups) {
    const size = Buffer.byteLength(JSON.stringify(group));
    if (batch.length + group.length > LIMITS.batchItems || bytes + size > LIMITS.bodyBytes / 2) {
      if (batch.length > 0) yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(...group);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

type Standing = Pick<ArtifactSummary, "revision" | "status" | "retiredAt">;
const isDead = ({ status, retiredAt }: Standing) => status === "stale" || retiredAt !== undefined;

/** A claim gets its first revision, and a new one once its last is dead and its facts are not. */
function revisionsFor(
  records: readonly ClaimRecord[],
  facts: ReadonlyMap<string, Observation>,
  published: ReadonlyMap<string, Standing>,
): ArtifactInput[] {
  const latest = new Map(published);
  return inDependencyOrder(records).flatMap((record): ArtifactInput[] => {
    const id = CLAIM_PREFIX + record.id;
    const keys = keysOf(record);
    const own = keys.flatMap((key) => facts.get(key) ?? []);
    // A parent that is missing from the store keeps the claim's own fact suspect.
    const parents = (record.dependsOn ?? []).flatMap((link) => {
      const parent = latest.get(CLAIM_PREFIX + link.id);
      return parent ? { ...parent, artifact: CLAIM_PREFIX + link.id } : [];
    });
    const bornStale = own.some(({ status }) => status === "revoked") || parents.some(isDead);
    const last = latest.get(id);
    if (own.length < keys.length || parents.some(({ retiredAt }) => retiredAt)) return [];
    if (last && (bornStale || !isDead(last))) return [];
    const expectedRevision = last?.revision ?? 0;
    latest.set(id, { revision: expectedRevision + 1, status: bornStale ? "stale" : "fresh" });
    const dependencies = [
      ...own.map(({ key, generation }) => ({ key, generation })),
      ...parents.map(({ artifact, revision }) => ({ artifact, revision })),
    ];
    const payload = { text: record.text };
    // The predicates were run, so what the claim rests on was seen and not merely listed.
    return [
      {
        id,
        kind: CLAIM_KIND,
        payload,
        dependencies,
        completeness: "observed",
        action: "human",
        expectedRevision,
      },
    ];
  });
}

async function heldFacts(lineage: Lineage): Promise<Map<string, Observation>> {
  const facts = new Map<string, Observation>();
  try {
    for await (const fact of lineage.facts.list()) {
      if (fact.key.startsWith(CLAIM_PREFIX)) facts.set(fact.key, fact);
    }
  } catch (error) {
    if (!(error instanceof StillholdsError && error.code === "lineage_not_found")) throw error;
  }
  return facts;
}

/** Checks the claims, and makes a lineage say the same for at most `validForMs`. */
export async function syncLineage(lineage: Lineage, validForMs: number, options: CheckOptions) {
  // Generations and the time are taken first, so that a slow check cannot undo a later one.
  const facts = await heldFacts(lineage);
  const before = { facts, validForMs, observedAt: lineage.transport.now() };
  const { report, records, verdicts } = await withContext(options, (context) =>
    runCheck(options, context),
  );

  const reports = byId(report.claims);
  const holds = ({ id }: ClaimRecord) => !isBroken(findClaim(reports, id).state);
  const dropped = [...facts.values()].filter(({ key }) => !reports.has(key.split("/")[1] ?? ""));
  // Bad news goes first, in case the sync is cut short. A claim goes before those that depend on it,
  // so that the first cause of all that rests on it is the one that names the files.
  const broken = inDependencyOrder(records).filter((record) => !holds(record));
  const groups = [
    ...dropped.map((fact) => doubt(fact, "The claim is no longer in the store.")),
    ...[...broken, ...records.filter(holds)].map((record) =>
      observationsFor(record, findClaim(reports, record.id), verdicts, before),
    ),
  ];
  for (const observations of batches(groups)) {
    for (const fact of (await lineage.batch({ observations })).observations)
      facts.set(fact.key, fact);
  }

  const latest = new Map<string, Standing>();
  if (records.length > 0) {
    for await (const artifact of lineage.artifacts.list({ kind: CLAIM_KIND }))
      latest.set(artifact.id, artifact);
  }
  const revisions = revisionsFor(records, facts, latest);
  for (const artifacts of batches(revisions.map((revision) => [revision]))) {
    for (const artifact of (await lineage.batch({ artifacts })).artifacts)
      latest.set(artifact.id, artifact);
  }
  // Nobody will bring these back, so they must not stay in the reconciliation plan.
  for (const record of records.filter(({ state }) => isFinal(state))) {
    const id = CLAIM_PREFIX + record.id;
    const last = latest.get(id);
    if (last?.status !== "stale" || last.retiredAt) continue;
    await lineage.artifacts.retire({ id, revision: last.revision }, `It was ${record.state}.`);
  }
  const claims = report.claims.map((claim) => {
    const { revision, status } = latest.get(CLAIM_PREFIX + claim.id) ?? {};
    return { ...claim, artifact: { id: CLAIM_PREFIX + claim.id, revision, status } };
  });
  return { ...report, lineage: lineage.name, published: revisions.length, claims };
}
