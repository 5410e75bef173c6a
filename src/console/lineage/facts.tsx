import type { ComponentChildren } from "preact";
import type { Observation } from "#client/index.ts";
import { wordedReason } from "#core/synced-claim.ts";
import { useList } from "../load.ts";
import { Badge } from "../ui/badge.tsx";
import { useClaimTexts } from "../ui/claim.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { FactLink, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { TabProps } from "./tab.ts";

/** What a table says of a fact after its name, in a lineage and in a source alike. */
export const FACT_COLUMNS: Record<string, (fact: Observation) => ComponentChildren> = {
  Status: ({ status }) => <Badge status={status} />,
  Version: ({ version }) => <Short text={version} />,
  Generation: ({ generation }) => generation,
  Read: ({ observedAt }) => <Time at={observedAt} />,
  Cause: (fact) => (fact.cause || fact.waiver) && <Doubt fact={fact} />,
};

interface DoubtProps {
  fact: Pick<Observation, "cause" | "suspectSince" | "waiver">;
  /** The lineage whose claims the cause may name. */
  lineage?: string;
}

export function Doubt({ fact, lineage }: DoubtProps) {
  const { cause, suspectSince, waiver } = fact;
  const textOf = useClaimTexts(lineage);
  return (
    <>
      {cause && <p>{wordedReason(cause, textOf)}</p>}
      {suspectSince && (
        <p class="dim">
          Began <Time at={suspectSince} />.
        </p>
      )}
      {waiver && (
        <p>
          <span class="tag">waived</span> by <bdi>{waiver.by.name}</bdi> until{" "}
          <Time at={waiver.until} exact />: {waiver.reason}
        </p>
      )}
    </>
  );
}

export function FactsTab({ lineage }: TabProps) {
  const listed = useList([], (options) => lineage.facts.list(options));
  return (
    <List
      label="Facts"
      listed={listed}
      keyOf={({ source = "", key }) => `${source}/${key}`}
      columns={{
        Fact: (fact) => <FactLink lineage={lineage.name} fact={fact} />,
        ...FACT_COLUMNS,
        Cause: (fact) =>
          (fact.cause || fact.waiver) && <Doubt fact={fact} lineage={lineage.name} />,
      }}
      empty={
        <Empty title="No facts of its own">
          Facts that it takes from sources are in the graph.
        </Empty>
      }
    />
  );
}
