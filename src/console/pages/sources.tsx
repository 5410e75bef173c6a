import { useState } from "preact/hooks";
import { StillholdsError } from "#client/error.ts";
import { LIMITS } from "#core/limits.ts";
import type { CronStatus, SourceStatus } from "#core/schemas/source.ts";
import { SOURCE_TRAITS } from "#core/source-kinds.ts";
import { to, useTitle } from "../address.ts";
import { useList, useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge } from "../ui/badge.tsx";
import { Search, searchInAddress } from "../ui/search.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Command, count, shorten } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";

/** Each is asked for its own status, since the directory does not see a fact lapse. */
const SOURCES_AT_ONCE = 20;

export function SourcesPage() {
  const { stillholds } = useSession();
  const [search, setSearch] = useState(searchInAddress);
  const cron = useLoad([], (options) =>
    stillholds.transport.get<CronStatus>("/v1/cron", {}, options),
  );
  const listed = useList(
    [search],
    async function* (options) {
      for await (const listing of stillholds.sources({ search: search || undefined }, options)) {
        const status = await stillholds
          .source(listing.name)
          .status(options)
          .catch((error) => {
            if (error instanceof StillholdsError && error.status !== 401) return error.message;
            throw error;
          });
        yield typeof status === "string" ? { ...listing, failure: status } : { ...listing, status };
      }
    },
    { rows: SOURCES_AT_ONCE },
  );
  useTitle("Sources");
  return (
    <>
      <div class="heading">
        <h1>Sources</h1>
        <Search label="Search sources" maxLength={LIMITS.nameChars} onSearch={setSearch} />
      </div>
      {cron.data && <CronNotice {...cron.data} />}
      <List
        label="Sources"
        listed={listed}
        keyOf={({ name }) => name}
        columns={{
          Source: ({ name, kind, watches }) => (
            <>
              <a class="name" href={to.source(name)}>
                {name}
              </a>{" "}
              <span class="tag">{kind}</span>
              {watches && <p class="dim small">{watches}</p>}
            </>
          ),
          State: (row) =>
            "status" in row ? <SourceBadge {...row.status} /> : <Badge status="unknown" />,
          "Last check": (row) => "status" in row && <LastCheck {...row.status} />,
          "Cause of suspicion": (row) =>
            "status" in row
              ? row.status.suspect && <Suspicion suspect={row.status.suspect} />
              : row.failure,
        }}
        empty={
          search ? (
            <Empty title="No source has that in its name" />
          ) : (
            <Empty title="No sources yet">
              <p>A source holds facts that many lineages share, such as a policy or a branch.</p>
              <Command words={["source", "add", "--help"]} />
            </Empty>
          )
        }
      />
    </>
  );
}

function CronNotice({ alive, scheduled, lastRunAt }: CronStatus) {
  if (alive || scheduled === 0) return null;
  return (
    <Notice
      tone="bad"
      title={
        lastRunAt ? (
          <>
            Cron last ran <Time at={lastRunAt} />
          </>
        ) : (
          "Cron has not run yet"
        )
      }
    >
      <p>It checks {count(scheduled, "source")}, whose facts turn suspect without it.</p>
      <Command words={["doctor"]} />
    </Notice>
  );
}

export function SourceBadge({ suspect, unsettled, lastCheck }: SourceStatus) {
  if (suspect) return <Badge status="suspect" />;
  if (unsettled) return <Badge status="unsettled" tone="warn" />;
  return lastCheck?.ok === false ? (
    <Badge status="failing" tone="warn" />
  ) : (
    <Badge status="healthy" />
  );
}

export function LastCheck({ lastCheck, lastWebhookAt, kind }: SourceStatus) {
  return (
    <>
      {lastCheck && (
        <p>
          {lastCheck.ok ? "Passed" : "Failed"} <Time at={lastCheck.at} />
          {lastCheck.reason && <span class="dim">: {lastCheck.reason}</span>}
        </p>
      )}
      {lastWebhookAt && (
        <p>
          Webhook <Time at={lastWebhookAt} />
        </p>
      )}
      {!lastCheck && !lastWebhookAt && (
        <p class="dim">{SOURCE_TRAITS[kind].observed ? "Written through the API" : "None yet"}</p>
      )}
    </>
  );
}

export function Suspicion({ suspect }: { suspect: NonNullable<SourceStatus["suspect"]> }) {
  const { facts, key, cause, since } = suspect;
  return (
    <>
      <p>{shorten(cause)}</p>
      <p class="dim">
        <code>{key}</code> turned suspect <Time at={since} />
        {facts > 1 && `, and ${count(facts - 1, "other fact")} since`}.
      </p>
    </>
  );
}
