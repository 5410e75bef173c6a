import { describeCause, lineageBehind } from "#core/denial-cause.ts";
import type { CauseGroup, CauseList } from "#core/schemas/overview.ts";
import { to } from "../address.ts";
import { DenialDetail } from "../ui/change.tsx";
import { useClaimTexts } from "../ui/claim.tsx";
import { Table } from "../ui/table.tsx";
import { count } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";

function Where({ lineages, lineageCount, latest }: CauseGroup) {
  const more = lineageCount - lineages.length;
  const verdict = latest?.allowed ? "allowed" : "denied";
  return (
    <div class="line">
      {lineages.map(({ name }) => (
        <a key={name} href={to.lineage(name, "decisions", { verdict })}>
          {name}
        </a>
      ))}
      {more > 0 && <span class="dim">and {more.toLocaleString("en")} more</span>}
    </div>
  );
}

function Cause(group: CauseGroup) {
  const { cause, latest } = group;
  const text = <bdi>{describeCause(group, useClaimTexts(lineageBehind(group)))}</bdi>;
  return (
    <>
      <p class="name">{cause.source ? <a href={to.source(cause.source)}>{text}</a> : text}</p>
      {latest?.detail && (
        <p class="dim">
          Last: <DenialDetail of={latest} />
        </p>
      )}
    </>
  );
}

/** Denials with one line for each cause. Nothing, if there are none. */
export function Causes({ title, list }: { title: string; list: CauseList }) {
  if (list.causes.length === 0) return null;
  return (
    <section class="causes">
      <h2>{title}</h2>
      <Table
        label={title}
        rows={list.causes}
        keyOf={({ cause }) => JSON.stringify(cause)}
        columns={{
          Cause: (group) => <Cause {...group} />,
          Denials: (group) => <strong class="word">{group.count.toLocaleString("en")}</strong>,
          In: Where,
          Last: ({ lastAt, latest }) => (
            <div class="line word">
              <Time at={lastAt} />
              {latest && <a href={to.explain(latest.id)}>Explain</a>}
            </div>
          ),
        }}
      />
      {list.otherCauses > 0 && <p class="dim">And {count(list.otherCauses, "smaller cause")}.</p>}
    </section>
  );
}
