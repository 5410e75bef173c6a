import { type Observation, type SourceStatus, Stillholds } from "#client/index.ts";
import { columns, type OutputOptions, output } from "./output.ts";

const FACTS_SHOWN = 50;
const VERSION_CHARS = 19;

export async function show(name: string, options: OutputOptions): Promise<void> {
  const source = new Stillholds().source(name);
  const status = await source.status();
  const observations: Observation[] = [];
  for await (const fact of source.facts()) {
    if (observations.push(fact) === FACTS_SHOWN && !options.json) break;
  }
  const facts = observations.map(({ key, status, generation, version }) => [
    `  ${key}`,
    status,
    `generation ${generation}`,
    version.slice(0, VERSION_CHARS),
  ]);
  const more = status.facts - facts.length;
  output(options, { source: status, observations }, [
    ...columns(rowsOf(status)),
    ...columns(facts),
    ...(more > 0 ? [`  and ${more} more: see --json`] : []),
  ]);
}

function rowsOf(status: SourceStatus): string[][] {
  const { config, secrets, lastCheck, suspect, unsettled, outbox } = status;
  const rows: [string, string | number | false | undefined][] = [
    ["name", status.name],
    ...Object.entries(config),
    ["token", secrets.token && "set"],
    ["headers", secrets.headers.join(", ")],
    ["old secret", secrets.overlapUntil && `works until ${secrets.overlapUntil}`],
    ["head", status.head],
    ["last check", lastCheck && `${lastCheck.at}, ${lastCheck.reason ?? "ok"}`],
    ["paused", lastCheck?.pausedUntil && `until ${lastCheck.pausedUntil}`],
    ["last webhook", status.lastWebhookAt],
    [
      "refused",
      status.refusedWebhooks > 0 && `${status.refusedWebhooks} webhooks with bad signatures`,
    ],
    ["suspect", suspect && `${suspect.key} since ${suspect.since}. ${suspect.cause}`],
    [
      "gaps",
      status.gaps.map(({ from, to }) => `${from.slice(0, 12)}..${to.slice(0, 12)}`).join(", "),
    ],
    ["lineages", `${status.subscribers} subscribed, ${status.holders} holding`],
    [
      "unsettled",
      unsettled && `waiting for ${unsettled.holders} of them, until ${unsettled.until} at most`,
    ],
    ["history", outbox.pending > 0 && `${outbox.pending} events waiting for D1`],
    ["note", status.advice.join("; ")],
    ["facts", String(status.facts)],
  ];
  return rows.filter(([, value]) => value).map(([label, value]) => [label, String(value)]);
}
