import type { FactRef, GraphPage } from "#client/index.ts";
import { describeChange } from "#core/describe.ts";
import { sentenceOf, worded } from "#core/synced-claim.ts";
import { to } from "../address.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { useClaimTexts } from "../ui/claim.tsx";
import { FactLink, RevisionLink, shorten } from "../ui/text.tsx";
import { Rows } from "./rows.tsx";

const STATUSES = ["fresh", "suspect", "stale"] as const;

/** The panel while nothing is picked. */
export function Overview({ lineage, page }: { lineage: string; page: GraphPage }) {
  const live = page.artifacts.filter(({ latest, retiredAt }) => !latest && !retiredAt);
  const textOf = useClaimTexts(lineage);
  const causes = new Set(
    live.flatMap(({ cause }) => (cause ? shorten(describeChange(worded(cause, textOf))) : [])),
  );
  // A claim's own fact speaks for those of its evidence.
  const isEvidence = (fact: FactRef) =>
    sentenceOf(fact, textOf) !== undefined && /^.+\/.+\//.test(fact.key);
  const { tally } = page;
  const troubled = live.filter(({ status }) => status !== "fresh");
  return (
    <>
      <h2>{page.truncated && !tally ? "Latest revisions in view" : "Latest revisions"}</h2>
      <ul class="tally">
        {STATUSES.map((status) => {
          const length = tally?.[status] ?? live.filter((one) => one.status === status).length;
          return (
            <li key={status} class={length > 0 ? toneOf(status) : "plain"}>
              <strong>{length.toLocaleString("en")}</strong> {status}
            </li>
          );
        })}
      </ul>
      <Rows title="What moved" items={[...causes]}>
        {(cause) => cause}
      </Rows>
      <Rows
        title="Facts in doubt"
        items={page.observations.filter((fact) => fact.status !== "current" && !isEvidence(fact))}
      >
        {(fact) => (
          <>
            <FactLink lineage={lineage} fact={fact} /> <Badge status={fact.status} />
          </>
        )}
      </Rows>
      <Rows title="Stale or suspect" items={troubled} total={tally && tally.stale + tally.suspect}>
        {({ id, revision, status }) => (
          <>
            <RevisionLink lineage={lineage} id={id} revision={revision} /> <Badge status={status} />
          </>
        )}
      </Rows>
      {troubled.some(({ status }) => status === "stale") && (
        <a href={to.lineage(lineage, "redo")}>See what to redo</a>
      )}
      <section class="dim small">
        <h3>Reading the graph</h3>
        <p>
          Rounded boxes are facts and square ones are revisions. An arrow leads from an input to
          what was built on it, and is dashed if the input is optional. Earlier and retired
          revisions have a dashed border.
        </p>
        <p>Pick a box to see why it stands as it does. The arrow keys move between boxes.</p>
      </section>
    </>
  );
}
