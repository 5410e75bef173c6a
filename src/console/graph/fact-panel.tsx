import type { FactRef, GraphPage, Lineage, Observation } from "#client/index.ts";
import { to } from "../address.ts";
import { Doubt } from "../lineage/facts.tsx";
import { useLoad } from "../load.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { Narrow } from "../ui/change.tsx";
import { Name } from "../ui/claim.tsx";
import { Notice, Show } from "../ui/states.tsx";
import { Digest, Fields, Json, RevisionLink, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { idOf } from "./drawing.ts";
import { ROWS_SHOWN, Rows } from "./rows.tsx";

/** @param props.page The fact with what pins it, or undefined if the lineage has no such fact. */
export function FactPanel(props: { lineage: Lineage; fact: FactRef; page: GraphPage | undefined }) {
  const { lineage, fact, page } = props;
  const home = fact.source ? <a href={to.source(fact.source)}>{fact.source}</a> : "this lineage";
  if (!page) {
    return (
      <>
        <h2>No such fact</h2>
        <p>
          {fact.source ? "Nothing in this lineage pins a fact " : "This lineage has no fact "}
          <code>{fact.key}</code>
          {fact.source && <> of a source named {home}</>}.
        </p>
      </>
    );
  }
  const id = idOf(fact);
  const found = page.observations.find((other) => idOf(other) === id);
  const users = page.artifacts.flatMap((child) =>
    child.dependencies.flatMap((edge) =>
      "key" in edge && idOf(edge) === id ? { child, edge } : [],
    ),
  );
  return (
    <>
      <h2>
        <Name lineage={lineage.name} of={fact} />
      </h2>
      <p class="line">
        <Badge status={found?.status ?? "replaced"} />
        <span class="dim">a fact of {home}</span>
      </p>
      {found ? (
        <Standing lineage={lineage} fact={found} />
      ) : (
        <Notice tone="plain" title="It came from an earlier incarnation of that source" />
      )}
      <Rows
        title={users.length > ROWS_SHOWN ? "Last pinned by" : "Pinned by"}
        items={users.slice(0, ROWS_SHOWN)}
      >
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

function Standing({ lineage, fact }: { lineage: Lineage; fact: Observation }) {
  return (
    <>
      {(fact.cause || fact.waiver) && (
        <div class={`notice ${toneOf(fact.status)}`}>
          <Doubt fact={fact} lineage={lineage.name} />
        </div>
      )}
      <section>
        <Fields
          of={{
            Version: <Short text={fact.version} />,
            Generation: fact.generation,
            Read: <Time at={fact.observedAt} exact />,
            "Valid until": fact.validUntil && <Time at={fact.validUntil} exact />,
            Digest: <Digest text={fact.digest} />,
          }}
        />
        {!fact.source && <Value lineage={lineage} name={fact.key} />}
      </section>
    </>
  );
}

/** A copy of a source's fact has no value. Only the lineage's own can be read with one. */
function Value({ lineage, name }: { lineage: Lineage; name: string }) {
  const loaded = useLoad([name], (options) => lineage.facts.get(name, options));
  return (
    <Show loaded={loaded}>
      {({ value }) => value !== undefined && <Json label="Value" value={value} />}
    </Show>
  );
}
