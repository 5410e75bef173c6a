import type { Artifact, Edge, GraphPage, Lineage } from "#client/index.ts";
import { oncePerClaim } from "#core/describe.ts";
import { CLAIM_KIND } from "#core/synced-claim.ts";
import { Doubt } from "../lineage/facts.tsx";
import { Badge } from "../ui/badge.tsx";
import { Narrow } from "../ui/change.tsx";
import { Name } from "../ui/claim.tsx";
import { Notice } from "../ui/states.tsx";
import { Digest, FactLink, Fields, Json, RevisionLink, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { byUrgency, idOf, inputOf } from "./drawing.ts";
import { Rows } from "./rows.tsx";
import { Steps } from "./steps.tsx";
import { WhyStale } from "./why-stale.tsx";

export function RevisionPanel(props: { lineage: Lineage; artifact: Artifact; page: GraphPage }) {
  const { artifact, page } = props;
  const lineage = props.lineage.name;
  const { latest } = page.artifacts.find((other) => idOf(other) === idOf(artifact)) ?? {};
  const retired = new Set(page.artifacts.filter(({ retiredAt }) => retiredAt).map(idOf));
  const statusOf = (edge: Edge) =>
    edge.status === "fresh" && retired.has(idOf(inputOf(edge))) ? "retired" : edge.status;
  return (
    <>
      <h2>
        <Name lineage={lineage} of={artifact} />
        <span class="dim">@{artifact.revision}</span>
      </h2>
      <p class="line">
        <Badge status={artifact.status} />
        <span class="dim">
          <bdi>{artifact.kind}</bdi>, published <Time at={artifact.publishedAt} />
        </span>
      </p>
      {latest && (
        <p class="line">
          Followed by <RevisionLink lineage={lineage} id={artifact.id} revision={latest.revision} />
          <Badge status={latest.status} />
        </p>
      )}
      {artifact.retiredAt && (
        <Notice tone="plain" title="Retired: it cannot be leased or built on" />
      )}
      {artifact.status === "stale" && <WhyStale {...props} lineage={lineage} />}
      {artifact.status === "stale" && <Steps lineage={props.lineage} around={artifact} />}
      <Rows title="Could not be verified" items={oncePerClaim(artifact.suspect ?? [])}>
        {(fact) => (
          <div>
            <FactLink lineage={lineage} fact={fact} />
            <Doubt
              lineage={lineage}
              fact={{
                cause: fact.cause,
                suspectSince: fact.since,
                waiver: page.observations.find((other) => idOf(other) === idOf(fact))?.waiver,
              }}
            />
          </div>
        )}
      </Rows>
      <Rows title="Rests on" items={[...artifact.dependencies].sort(byUrgency)}>
        {(edge) => (
          <>
            {"key" in edge ? (
              <FactLink lineage={lineage} fact={edge} />
            ) : (
              <RevisionLink lineage={lineage} id={edge.artifact} revision={edge.revision} />
            )}
            {"key" in edge && edge.version && artifact.kind !== CLAIM_KIND && (
              <Short text={edge.version} />
            )}
            {!edge.required && <span class="tag">optional</span>}
            <Badge status={statusOf(edge)} />
            {"key" in edge && <Narrow pin={edge} />}
            {artifact.status === "fresh" && !artifact.retiredAt && (
              <Judged edge={edge} page={page} />
            )}
          </>
        )}
      </Rows>
      <section>
        <h3>Record</h3>
        <Fields
          of={{
            Id: artifact.kind === CLAIM_KIND && <code>{artifact.id}</code>,
            Published: <Time at={artifact.publishedAt} exact />,
            Expires: artifact.expiresAt && <Time at={artifact.expiresAt} exact />,
            Retired: artifact.retiredAt && <Time at={artifact.retiredAt} exact />,
            Completeness: artifact.completeness,
            "When stale": artifact.action,
            Effects: artifact.effectDigests
              ? `only the ${artifact.effectDigests.length} listed`
              : "any",
            Closure: <Digest text={artifact.closureDigest} />,
          }}
        />
        {artifact.payload !== undefined && <Json label="Payload" value={artifact.payload} />}
      </section>
    </>
  );
}

/** Every change is judged as it comes, so a narrow pin that is fresh was last judged on today's version. */
function Judged({ edge, page }: { edge: Edge; page: GraphPage }) {
  if (!("key" in edge) || !edge.narrowing || !edge.required) return null;
  const fact = page.observations.find((other) => idOf(other) === idOf(edge));
  if (!fact) return null;
  return (
    <p class="narrow dim small">
      Last judged on <Short text={fact.version} />
    </p>
  );
}
