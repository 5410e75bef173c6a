import type { FactRef, GraphPage, Lineage } from "#client/index.ts";
import { to } from "../address.ts";
import { Doubt } from "../lineage/facts.tsx";
import { useLoad } from "../load.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { Narrow } from "../ui/change.tsx";
import { Show } from "../ui/states.tsx";
import { Digest, Fields, Json, RevisionLink, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { idOf } from "./drawing.ts";
import { Rows } from "./rows.tsx";

export function FactPanel(props: { lineage: Lineage; fact: FactRef; page: GraphPage }) {
  const { lineage, fact, page } = props;
  const id = idOf(fact);
  // A copy of a source's fact comes with the graph. Only the lineage's own can be read with a value.
  const own = useLoad([id], async (options) =>
    fact.source ? null : lineage.facts.get(fact.key, options),
  );
  const copy = page.observations.find((other) => idOf(other) === id);
  const users = page.artifacts.flatMap((child) =>
    child.dependencies.flatMap((edge) =>
      "key" in edge && idOf(edge) === id ? { child, edge } : [],
    ),
  );
  return (
    <>
      <h2>
        <bdi>{fact.key}</bdi>
      </h2>
      <Show loaded={own}>
        {(loaded) => {
          const found = loaded ?? copy;
          return (
            <>
              <p class="line">
                {found && <Badge status={found.status} />}
                <span class="dim">
                  a fact of{" "}
                  {fact.source ? (
                    <a href={to.source(fact.source)}>{fact.source}</a>
                  ) : (
                    "this lineage"
                  )}
                </span>
              </p>
              {found?.cause && (
                <div class={`notice ${toneOf(found.status)}`}>
                  <Doubt fact={found} />
                </div>
              )}
              {found && (
                <section>
                  <Fields
                    of={{
                      Version: <Short text={found.version} />,
                      Generation: found.generation,
                      Read: <Time at={found.observedAt} exact />,
                      "Valid until": found.validUntil && <Time at={found.validUntil} exact />,
                      Digest: <Digest text={found.digest} />,
                    }}
                  />
                  {found.value !== undefined && <Json label="Value" value={found.value} />}
                </section>
              )}
            </>
          );
        }}
      </Show>
      <Rows title={page.truncated ? "Pinned by, in view" : "Pinned by"} items={users}>
        {({ child, edge }) => (
          <>
            <RevisionLink lineage={lineage.name} id={child.id} revision={child.revision} />
            {edge.version && <Short text={edge.version} />}
            <Badge status={child.status} />
            <Narrow pin={edge} />
          </>
        )}
      </Rows>
    </>
  );
}
