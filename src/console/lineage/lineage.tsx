import type { FunctionComponent } from "preact";
import type { LineageStatus } from "#client/index.ts";
import { to, useTitle } from "../address.ts";
import { GraphTab } from "../graph/graph-tab.tsx";
import { Pulse, useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge } from "../ui/badge.tsx";
import { Links } from "../ui/links.tsx";
import { Empty, Notice, Show } from "../ui/states.tsx";
import { Command } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { AttemptsTab } from "./attempts.tsx";
import { ClaimsTab } from "./claims.tsx";
import { DecisionsTab } from "./decisions.tsx";
import { FactsTab } from "./facts.tsx";
import { HistoryTab } from "./history.tsx";
import { ReceiptsTab } from "./receipts.tsx";
import { RedoTab } from "./redo.tsx";
import type { TabProps } from "./tab.ts";

const POLL_MS = 2000;

const TABS: { id?: string; text: string; View: FunctionComponent<TabProps> }[] = [
  { text: "Graph", View: GraphTab },
  { id: "redo", text: "To redo", View: RedoTab },
  { id: "facts", text: "Facts", View: FactsTab },
  { id: "decisions", text: "Decisions", View: DecisionsTab },
  { id: "attempts", text: "Attempts", View: AttemptsTab },
  { id: "receipts", text: "Receipts", View: ReceiptsTab },
  { id: "claims", text: "Claims", View: ClaimsTab },
  { id: "history", text: "History", View: HistoryTab },
];

export function LineagePage(props: {
  name: string;
  tab: string | undefined;
  query: URLSearchParams;
}) {
  const { name, tab, query } = props;
  const lineage = useSession().stillholds.lineage(name);
  const status = useLoad([name], (options) => lineage.status(options), { everyMs: POLL_MS });
  const shown = TABS.find(({ id }) => id === tab);
  const links = TABS.map(({ id, text }) => ({
    text,
    href: to.lineage(name, id),
    current: id === tab,
  }));
  useTitle(name);
  return (
    <>
      <div class="heading">
        <h1>{name}</h1>
        {status.data?.faulted && (
          <Badge status={status.data.recovering ? "recovering" : "faulted"} />
        )}
        {status.data && (
          <span class={`live ${status.error ? "warn" : "good"}`}>
            {status.error ? "Not live" : "Live"}
          </span>
        )}
      </div>
      <Links label="Views of this lineage" look="tabs" links={links} />
      <Show loaded={status}>
        {(data) => (
          <Pulse.Provider
            value={`${data.epoch}/${data.history.seq}/${data.recovering}/${!status.error}`}
          >
            <FaultNotice {...data} />
            {shown ? (
              <shown.View lineage={lineage} query={query} />
            ) : (
              <Empty title="A lineage has no such view" />
            )}
          </Pulse.Provider>
        )}
      </Show>
    </>
  );
}

function FaultNotice({ name, fault, recovering }: LineageStatus) {
  if (!fault) return null;
  return (
    <Notice
      tone="bad"
      title={
        <>
          Every gate denies: this lineage faulted <Time at={fault.since} />
        </>
      }
    >
      <p>{fault.detail} Until recovery ends, what is shown as fresh may be stale.</p>
      {recovering ? <p>Recovery is running.</p> : <Command words={["recover", name]} />}
    </Notice>
  );
}
