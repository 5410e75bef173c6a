import type { Artifact, Change, GraphPage, RevisionRef } from "#client/index.ts";
import { oncePerClaim } from "#core/describe.ts";
import { Changed, ChangeSentence, Diff } from "../ui/change.tsx";
import { Notice } from "../ui/states.tsx";
import { count, FactLink, RevisionLink } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { idOf } from "./drawing.ts";
import { Rows } from "./rows.tsx";

/** A longer path is shown by its two ends. */
const STEPS_AT_EACH_END = 4;

export function WhyStale(props: { lineage: string; artifact: Artifact; page: GraphPage }) {
  const { artifact } = props;
  const [cause, ...others] = oncePerClaim(artifact.changed ?? []);
  return (
    <>
      {cause && (
        <Notice tone="bad" title={<ChangeSentence change={cause} />}>
          <Diff change={cause} />
          {artifact.staleSince && (
            <p>
              Stale since <Time at={artifact.staleSince} exact />.
            </p>
          )}
        </Notice>
      )}
      {cause && <Path {...props} cause={cause} />}
      <Rows title="Also changed" items={others}>
        {(change) => <Changed change={change} />}
      </Rows>
    </>
  );
}

function Path(props: { lineage: string; artifact: Artifact; page: GraphPage; cause: Change }) {
  const { lineage, artifact, page, cause } = props;
  const steps = [...(artifact.path ?? [])].reverse();
  const [first] = steps;
  const fact = cause.key === undefined ? undefined : { source: cause.source, key: cause.key };
  if (!first || (!fact && steps.length === 1)) return null;
  const inputs = page.artifacts.find((other) => idOf(other) === idOf(first))?.dependencies ?? [];
  const reaches = fact
    ? inputs.some((edge) => "key" in edge && idOf(edge) === idOf(fact))
    : first.id === cause.artifact;
  const skipped = steps.length - 2 * STEPS_AT_EACH_END;
  const step = (ref: RevisionRef) => (
    <li key={idOf(ref)}>
      <RevisionLink lineage={lineage} {...ref} />
    </li>
  );
  return (
    <section>
      <h3>Path from what moved</h3>
      <ol class="path" aria-label="Path from what moved">
        {fact && (
          <li class="origin">
            <FactLink lineage={lineage} fact={fact} />
          </li>
        )}
        {!reaches && <li class="gap">further steps: open the next one to follow them</li>}
        {skipped > 1 ? (
          <>
            {steps.slice(0, STEPS_AT_EACH_END).map(step)}
            <li class="gap">{count(skipped, "more step")}</li>
            {steps.slice(-STEPS_AT_EACH_END).map(step)}
          </>
        ) : (
          steps.map(step)
        )}
      </ol>
    </section>
  );
}
