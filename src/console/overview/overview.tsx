import { describeUnasked } from "#client/pages.ts";
import { describeGaps } from "#core/denial-cause.ts";
import { WINDOWS } from "#core/limits.ts";
import type { Overview } from "#core/schemas/overview.ts";
import { to, useTitle } from "../address.ts";
import { Pulse, useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import type { Tone } from "../ui/badge.tsx";
import { Links } from "../ui/links.tsx";
import { Notice, Show } from "../ui/states.tsx";
import { count, EffectName } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { Causes } from "./causes.tsx";
import { Chart } from "./chart.tsx";
import { Lineages } from "./lineages.tsx";

const POLL_MS = 5000;

/** The first screen: what is being denied and why, what waits, and then every lineage. */
export function OverviewPage({ query }: { query: URLSearchParams }) {
  const { operations } = useSession().stillholds;
  const window = query.get("window") === "day" ? "day" : "hour";
  const search = query.get("search") ?? "";
  const addressOf = (changes: { window?: string; search?: string }) => {
    const wanted = { window, search, ...changes };
    return to.lineages({ ...wanted, window: wanted.window === "day" ? "day" : undefined });
  };
  const loaded = useLoad([window], (options) => operations.overview({ window }, options), {
    everyMs: POLL_MS,
    keep: true,
  });
  useTitle("Overview");
  const links = WINDOWS.map((one) => ({
    text: `Last ${one}`,
    href: addressOf({ window: one }),
    current: one === window,
  }));
  return (
    <>
      <div class="heading">
        <h1>Overview</h1>
        <Links label="Window" look="choices" links={links} />
      </div>
      <div class="recent">
        <Show loaded={loaded}>{(data) => <Recent {...data} />}</Show>
      </div>
      <Pulse.Provider value={String(loaded.data?.lineageCount ?? 0)}>
        <Lineages
          search={search}
          onSearch={(text) => text !== search && location.replace(addressOf({ search: text }))}
        />
      </Pulse.Provider>
    </>
  );
}

function Figure({ tone, value, children }: { tone: Tone; value: number; children: string }) {
  return (
    <li class={value > 0 ? tone : "plain"}>
      <strong>{value.toLocaleString("en")}</strong> {children}
    </li>
  );
}

function Recent(seen: Overview) {
  const { window, allowed, denied, wouldDeny, lineageCount, unaskedDatabases } = seen;
  const gaps = [
    ...describeGaps(seen),
    ...(unaskedDatabases ? [describeUnasked(unaskedDatabases)] : []),
  ];
  return (
    <>
      {gaps.length > 0 && (
        <Notice tone="warn" title="These counts are not complete">
          <p>{gaps.join(" ")}</p>
        </Notice>
      )}
      <div class="cards">
        <section class="card">
          <ul class="figures" aria-label={`Decisions in the last ${window}`}>
            <Figure tone="bad" value={denied.count}>
              {lineageCount > 0 ? `denied, in ${count(lineageCount, "lineage")}` : "denied"}
            </Figure>
            <Figure tone="warn" value={wouldDeny.count}>
              denied in shadow
            </Figure>
            <Figure tone="good" value={allowed}>
              allowed
            </Figure>
          </ul>
          <Chart {...seen} />
        </section>
        <Waiting {...seen.approvals} />
      </div>
      <Causes title="Being denied" list={denied} />
      <Causes title="Shadow mode would have denied" list={wouldDeny} />
    </>
  );
}

function Waiting({ waiting, more, oldest }: Overview["approvals"]) {
  return (
    <section class="card">
      <h2>Waiting for approval</h2>
      {waiting === 0 ? (
        <p class="dim">No request waits.</p>
      ) : (
        <>
          <ul class="stack" aria-label="Waiting longest">
            {oldest.map((request) => (
              <li key={request.id}>
                <a class="name" href={to.approval(request.lineage, request.id)}>
                  <EffectName of={request} />
                </a>{" "}
                <span class="dim">
                  in {request.lineage}, asked <Time at={request.askedAt} />
                </span>
              </li>
            ))}
          </ul>
          <a href={to.approvals()}>
            See {count(waiting, "request")}
            {more && " and more"}
          </a>
        </>
      )}
    </section>
  );
}
