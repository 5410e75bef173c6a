import { useEffect } from "preact/hooks";
import { to, useTitle } from "../address.ts";
import { useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Links } from "../ui/links.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { count, EffectName } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";

const POLL_MS = 5000;

import { useUnasked } from "../ui/unasked.tsx";

const VIEWS = {
  pending: { text: "Waiting", none: "Nothing waits for approval" },
  approved: { text: "Approved, not yet used", none: "No approval is unused" },
};

/** @param props.onNews Called with a text that changes when the number that wait may have. */
export function InboxPage(props: { query: URLSearchParams; onNews(news: string): void }) {
  const { approvals } = useSession().stillholds;
  const state = props.query.get("state") === "approved" ? "approved" : "pending";
  const unasked = useUnasked();
  const listed = useList([state], (options) => approvals.list({ state }, unasked.noting(options)), {
    everyMs: POLL_MS,
  });
  const { items, more } = (!listed.behind && listed.data) || {};
  const tally = items && `${count(items.length, "request")}${more ? " and more" : ""}`;
  useTitle("Approvals");
  useEffect(() => {
    if (tally) props.onNews(tally);
  }, [tally]);
  const links = Object.entries(VIEWS).map(([id, { text }]) => ({
    text,
    href: to.approvals(id === "pending" ? undefined : id),
    current: id === state,
  }));
  return (
    <>
      <div class="heading">
        <h1>Approvals</h1>
        <p class="dim" role="status">
          {items?.[0] && `${tally}, oldest first`}
        </p>
      </div>
      <Links label="State" look="choices" links={links} />
      {unasked.notice}
      <List
        label="Requests"
        listed={listed}
        keyOf={({ id }) => id}
        columns={{
          Effect: (row) => (
            <a class="name" href={to.approval(row.lineage, row.id)}>
              <EffectName of={row} />
              <span class="spoken"> in {row.lineage}</span>
            </a>
          ),
          Lineage: ({ lineage }) => lineage,
          Asked: ({ askedAt, askedBy }) => (
            <>
              <Time at={askedAt} /> by <bdi>{askedBy.name}</bdi>
            </>
          ),
          Approvals: ({ approvedBy, needed }) => `${approvedBy.length} of ${needed}`,
          Expires: ({ expiresAt }) => <Time at={expiresAt} />,
        }}
        empty={
          <Empty title={VIEWS[state].none}>
            Requests from every lineage that this key reaches appear here by themselves.
          </Empty>
        }
      />
    </>
  );
}
