import { LIMITS } from "#core/limits.ts";
import type { LineagePage } from "#core/schemas/lineage.ts";
import type { Trouble } from "#core/schemas/trouble.ts";
import { to } from "../address.ts";
import { useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge } from "../ui/badge.tsx";
import { Search } from "../ui/search.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { count } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";

type Row = LineagePage["lineages"][number];

export function Lineages({ search, onSearch }: { search: string; onSearch(text: string): void }) {
  const { stillholds } = useSession();
  const listed = useList([search], (options) =>
    stillholds.lineages({ search: search || undefined, first: "denying" }, options),
  );
  return (
    <>
      <div class="heading">
        <h2>Lineages</h2>
        <Search
          label="Search lineages"
          maxLength={LIMITS.nameChars}
          initial={search}
          onSearch={onSearch}
        />
      </div>
      <List
        label="Lineages"
        listed={listed}
        keyOf={({ name }) => name}
        columns={{
          Lineage: ({ name }) => (
            <a class="name" href={to.lineage(name)}>
              {name}
            </a>
          ),
          State,
          Problem: (row) =>
            row.fault || row.attempts || row.denials || row.troubles ? (
              <Problem {...row} />
            ) : undefined,
          Created: ({ createdAt }) => <Time at={createdAt} />,
        }}
        empty={
          search ? (
            <Empty title="No lineage has that in its name" />
          ) : (
            <Empty title="No lineages yet">
              A lineage appears here with its first fact or artifact, if this key reaches it.
            </Empty>
          )
        }
      />
    </>
  );
}

function State({ faulted, attempts, denials, troubles }: Row) {
  if (faulted) return <Badge status="faulted" />;
  if (denials) return <Badge status="denying" tone="bad" />;
  if (attempts) return <Badge status="needs recovery" tone="warn" />;
  return troubles ? <Badge status="needs attention" tone="warn" /> : <Badge status="healthy" />;
}

const FOR_THE_DOCTOR: Partial<Record<Trouble, string>> = {
  outcome_unknown: "Nobody knows whether an allowed effect happened.",
  endpoint_failing: "An endpoint keeps failing.",
  outbox_backlog: "Its history is waiting for D1.",
};

function Problem({ name, fault, attempts, denials, troubles = [] }: Row) {
  const others = troubles.flatMap((trouble) => FOR_THE_DOCTOR[trouble] ?? []);
  const since = attempts instanceof Object && "since" in attempts ? attempts.since : undefined;
  return (
    <>
      {fault && (
        <p>
          {fault.detail}{" "}
          <span class="dim">
            Began <Time at={fault.since} />.
          </span>
        </p>
      )}
      {denials && (
        <p>
          <a href={to.lineage(name, "decisions", { verdict: "denied" })}>
            {count(denials.count, "denial")} in the last hour.
          </a>{" "}
          <span class="dim">
            The last was <Time at={denials.lastAt} />.
          </span>
        </p>
      )}
      {others.length > 0 && (
        <p>
          <a href={to.doctor()}>{others.join(" ")}</a>
        </p>
      )}
      {typeof since === "string" && (
        <p>
          <a href={to.lineage(name, "attempts")}>An effect's outcome is not known.</a>{" "}
          <span class="dim">
            Began <Time at={since} />.
          </span>
        </p>
      )}
    </>
  );
}
