import { useRef, useState } from "preact/hooks";
import type { DecisionRecord } from "#core/schemas/audit.ts";
import { to } from "../address.ts";
import { type Listed, useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge } from "../ui/badge.tsx";
import { DenialDetail } from "../ui/change.tsx";
import { Links } from "../ui/links.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { DecisionLink, EffectName, RevisionLink } from "../ui/text.tsx";
import type { TabProps } from "./tab.ts";

const VERDICTS = [
  [undefined, "All"],
  ["denied", "Denied"],
  ["allowed", "Allowed"],
] as const;

/** A search for a rare verdict reads this many pages of history before it asks to go on. */
const PAGES_SEARCHED = 10;

export function DecisionsTab({ lineage: { name }, query }: TabProps) {
  const { operations } = useSession().stillholds;
  const [verdict] = VERDICTS.find(([id]) => id === query.get("verdict")) ?? [];
  const [searched, setSearched] = useState(PAGES_SEARCHED);
  const cutShort = useRef(false);
  const mayLackNewest = useRef(false);
  const listed = useList([verdict, searched], async function* (options) {
    let after: number | undefined;
    cutShort.current = false;
    for (let pages = 0; pages < searched; pages++) {
      const page = await operations.decisions(name, { after, verdict }, options);
      if (pages === 0) mayLackNewest.current = page.mayLackNewest ?? false;
      yield* page.decisions;
      if (page.next === null) return;
      after = page.next;
    }
    cutShort.current = true;
  });
  const none = verdict ? `Nothing was ${verdict}` : "No decisions yet";
  const links = VERDICTS.map(([id, text]) => ({
    text,
    href: to.lineage(name, "decisions", { verdict: id }),
    current: id === verdict,
  }));
  return (
    <>
      <Links label="Verdict" look="choices" links={links} />
      {mayLackNewest.current && (
        <Notice tone="warn" title="The newest decisions may be missing">
          <p>History has not yet taken all of this lineage's events.</p>
        </Notice>
      )}
      <DecisionList listed={listed} none={cutShort.current ? "None in recent history" : none} />
      {cutShort.current && (
        <p class="more">
          <button type="button" onClick={() => setSearched(searched + PAGES_SEARCHED)}>
            Look further back
          </button>
        </p>
      )}
    </>
  );
}

/** A validation that passed let nothing through, so it must not read as an allow. */
export function Verdict({ decision }: { decision: DecisionRecord }) {
  const { allowed, type, shadow } = decision;
  if (type === "validation.passed") return <Badge status="validated" />;
  if (shadow && !allowed) return <Badge status="denied in shadow" tone="warn" />;
  return <Badge status={allowed ? "allowed" : "denied"} />;
}

export function DecisionList(props: {
  listed: Listed<DecisionRecord>;
  none: string;
  across?: boolean;
}) {
  return (
    <List<DecisionRecord>
      label="Decisions"
      listed={props.listed}
      keyOf={({ lineage, seq }) => `${lineage}/${seq}`}
      columns={{
        Time: ({ id, at }) => <DecisionLink id={id} at={at} />,
        Verdict: (decision) => <Verdict decision={decision} />,
        ...(props.across && {
          Lineage: ({ lineage }) => <a href={to.lineage(lineage)}>{lineage}</a>,
        }),
        Artifact: ({ lineage, artifact }) => <RevisionLink lineage={lineage} {...artifact} />,
        Effect: (row) => <EffectName of={row} />,
        Why: (decision) => <Why decision={decision} />,
        Key: ({ key }) => <bdi class="word">{key.name}</bdi>,
      }}
      empty={<Empty title={props.none}>Allows and denials are listed here, newest first.</Empty>}
    />
  );
}

function Why({ decision }: { decision: DecisionRecord }) {
  const { code, assurance, waivers, reported, type, approval, rule } = decision;
  const { rules = [], wouldDeny = [] } = decision;
  if (code) {
    return (
      <>
        <code>{code}</code> {rule && <span class="tag">rule {rule}</span>}
        <p class="dim">
          <DenialDetail of={decision} />
        </p>
      </>
    );
  }
  return (
    <span class="line">
      <span class="dim">{assurance} assurance</span>
      {type === "gate.replayed" && <span class="tag">replayed</span>}
      {type === "gate.retried" && <span class="tag">retried</span>}
      {approval?.approvedBy?.[0] && (
        <span>
          approved by <bdi>{approval.approvedBy.map(({ name }) => name).join(", ")}</bdi>
        </span>
      )}
      {rules.map(({ name }) =>
        wouldDeny.some((one) => one.rule === name) ? (
          <span key={name} class="tag warn">
            rule {name} would deny
          </span>
        ) : (
          <span key={name} class="tag">
            rule {name}
          </span>
        ),
      )}
      {waivers?.[0] && <Badge status="under a waiver" tone="warn" />}
      {reported && <span class="tag">reported {reported.outcome.replaceAll("_", " ")}</span>}
    </span>
  );
}
