import type { SourceStatus } from "#core/schemas/source.ts";
import { isPolled } from "#core/source-kinds.ts";
import { useTitle } from "../address.ts";
import { FACT_COLUMNS } from "../lineage/facts.tsx";
import { Pulse, useList, useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { Empty, Notice, Show } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Command, count, Fields, Short } from "../ui/text.tsx";
import { duration, Time } from "../ui/time.tsx";
import { LastCheck, SourceBadge, Suspicion } from "./sources.tsx";

const POLL_MS = 3000;

export function SourcePage({ name }: { name: string }) {
  const source = useSession().stillholds.source(name);
  const status = useLoad([name], (options) => source.status(options), { everyMs: POLL_MS });
  useTitle(name);
  return (
    <>
      <div class="heading">
        <h1>{name}</h1>
        {status.data && !status.error && <SourceBadge {...status.data} />}
      </div>
      <Show loaded={status}>
        {(data) => (
          <Pulse.Provider value={`${data.outbox.seq}/${data.suspect?.facts}`}>
            <Troubles {...data} />
            <Details {...data} />
            <h2>Facts</h2>
            <SourceFacts name={name} />
          </Pulse.Provider>
        )}
      </Show>
    </>
  );
}

function Troubles({ name, kind, secrets, suspect, unsettled, gaps, advice }: SourceStatus) {
  return (
    <>
      {suspect && (
        <Notice tone="warn" title="Gates that need a suspect fact deny">
          <Suspicion suspect={suspect} />
          {isPolled({ kind, secrets }) && <Command words={["source", "refresh", name]} />}
        </Notice>
      )}
      {unsettled && (
        <Notice
          tone="warn"
          title={`A change is waiting for ${count(unsettled.holders, "lineage")}`}
        >
          <p>
            It settles by <Time at={unsettled.until} exact /> at the latest.
          </p>
        </Notice>
      )}
      {gaps.length > 0 && (
        <Notice tone="warn" title="Pushes that never came">
          {gaps.map(({ from, to }) => (
            <p key={`${from}/${to}`}>
              <Short text={from} /> to <Short text={to} />
            </p>
          ))}
        </Notice>
      )}
      {advice.map((text) => (
        <Notice key={text} tone="plain" title="Advice">
          <p>{text}</p>
        </Notice>
      ))}
    </>
  );
}

function Details(status: SourceStatus) {
  const { config, head, lastCheck } = status;
  // A setting that this kind of source does not have is not shown.
  const own: Record<string, string | number | boolean | undefined> = {
    ...config,
    mapping: undefined,
  };
  return (
    <div class="cards">
      <section class="card">
        <h2>Settings</h2>
        <Fields
          of={{
            Kind: config.kind,
            Provider: own.provider,
            URL: own.url,
            Predicate: own.predicate,
            Part: own.selector ?? own.pointer,
            Value: own.keepValue && "kept",
            Repository: own.repository,
            Ref: own.ref,
            "Checked every": "everyMs" in config && config.everyMs && duration(config.everyMs),
            "Suspect after": config.maxAgeMs && duration(config.maxAgeMs),
            Hold: config.holdMs && duration(config.holdMs),
          }}
        />
      </section>
      <section class="card">
        <h2>Now</h2>
        <Fields
          of={{
            "Last check": <LastCheck {...status} />,
            "Failing since": lastCheck?.failingSince && <Time at={lastCheck.failingSince} exact />,
            "Paused until": lastCheck?.pausedUntil && <Time at={lastCheck.pausedUntil} exact />,
            Head: head && <Short text={head} />,
            "Bad signatures": status.refusedWebhooks || undefined,
            Subscribers: status.subscribers,
            Holders: status.holders,
          }}
        />
      </section>
    </div>
  );
}

function SourceFacts({ name }: { name: string }) {
  const source = useSession().stillholds.source(name);
  return (
    <List
      label="Facts"
      listed={useList([name], (options) => source.facts(options))}
      keyOf={({ key }) => key}
      columns={{ Fact: ({ key }) => <bdi class="name">{key}</bdi>, ...FACT_COLUMNS }}
      empty={<Empty title="No facts yet" />}
    />
  );
}
