import { useState } from "preact/hooks";
import { LIMITS } from "#core/limits.ts";
import type { LineagePage } from "#core/schemas/lineage.ts";
import { to, useTitle } from "../address.ts";
import { useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge } from "../ui/badge.tsx";
import { Search } from "../ui/search.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

export function LineagesPage() {
  const { stillholds } = useSession();
  const [search, setSearch] = useState("");
  const listed = useList([search], (options) =>
    stillholds.lineages({ search: search || undefined }, options),
  );
  useTitle("Lineages");
  return (
    <>
      <div class="heading">
        <h1>Lineages</h1>
        <Search label="Search lineages" maxLength={LIMITS.nameChars} onSearch={setSearch} />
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
          State: ({ faulted, attempts }) => {
            if (faulted) return <Badge status="faulted" />;
            return attempts ? (
              <Badge status="needs recovery" tone="warn" />
            ) : (
              <Badge status="healthy" />
            );
          },
          Problem: (row) => (row.fault || row.attempts ? <Problem {...row} /> : undefined),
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

function Problem({ name, fault, attempts }: LineagePage["lineages"][number]) {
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
