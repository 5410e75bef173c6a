import type { Command } from "commander";
import type { Observation, SourceStatus } from "#client/index.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { columns, show } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";
import { settingText } from "./describe.ts";

const FACTS_SHOWN = 50;
const VERSION_CHARS = 19;

export function listCommand(command: Command): void {
  command
    .description("list sources, those with suspect facts first")
    .addOption(jsonOption())
    .action(list);
}

export function showCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("show a source's settings, health and facts")
    .addOption(jsonOption())
    .action(showOne);
}

async function showOne(name: string, options: SharedOptions): Promise<void> {
  const source = connect().source(name);
  const status = await source.status();
  const observations: Observation[] = [];
  for await (const fact of source.facts()) {
    if (observations.push(fact) === FACTS_SHOWN && !options.json) break;
  }
  const facts = observations.map(({ key, status, generation, version }) => [
    `  ${key}`,
    status,
    `generation ${generation}`,
    version.length > VERSION_CHARS ? `${version.slice(0, VERSION_CHARS)}…` : version,
  ]);
  const more = status.facts - facts.length;
  show(options, { source: status, observations }, () => [
    ...columns(rowsOf(status)),
    ...columns(facts),
    ...(more > 0 ? [`  and ${more} more: see --json`] : []),
  ]);
}

function rowsOf(status: SourceStatus): string[][] {
  const { config, secrets, lastCheck, suspect, unsettled, outbox } = status;
  const rows: [string, string | number | boolean | undefined][] = [
    ["name", status.name],
    ...Object.entries(config).map(([name, value]): [string, string] => [name, settingText(value)]),
    ["token", secrets.token && "set"],
    ["headers", secrets.headers.join(", ")],
    ["old secret", secrets.overlapUntil && `works until ${secrets.overlapUntil}`],
    ["head", status.head],
    ["last check", lastCheck && `${lastCheck.at}, ${lastCheck.reason ?? "ok"}`],
    ["failing", lastCheck?.failingSince && `since ${lastCheck.failingSince}`],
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

async function list(options: SharedOptions): Promise<void> {
  const sources = await all(connect().sources());
  const rows = sources.map(({ name, kind, suspect, watches }) => [
    name,
    kind,
    suspect ? "suspect" : "ok",
    watches ?? "",
  ]);
  const none = "There are no sources. Add one with stillholds source add.";
  show(options, { sources }, () => (rows.length > 0 ? columns(rows) : [none]));
}
