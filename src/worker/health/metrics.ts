// Every figure is read from D1, so any isolate gives the same. No label holds a name that a user chose.

import { and, count, eq, gt, inArray, lt, min, sql } from "drizzle-orm";
import { DENIALS } from "#core/codes.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { withEachHistory } from "#platform/history/placement.ts";
import { HEALTH } from "#platform/history/store.ts";
import { SETTLE_BUCKETS_MS } from "#platform/settle-times.ts";
import { directory, openApprovals } from "#platform/tables/history.ts";
import { heartbeat } from "#platform/tables/schedule.ts";
import { settleTimes } from "#platform/tables/settle-times.ts";
import { tally } from "../overview/tables.ts";
import { catchUp } from "../overview/tally.ts";

type Sample = [value: number, labels?: Record<string, string | number>, suffix?: string];

/** One metric in Prometheus's text format. */
function metric(
  name: string,
  type: "counter" | "gauge" | "histogram",
  help: string,
  samples: Sample[],
): string {
  const lines = samples.map(([value, labels = {}, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${text}"`);
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}`;
  });
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...lines, ""].join("\n");
}

const gauge = (name: string, help: string, value: number) => metric(name, "gauge", help, [[value]]);

const secondsSince = (time: number | null, now: number) =>
  time === null ? 0 : Math.max(0, now - time) / 1000;

export async function metricsText(env: Databases): Promise<string> {
  const now = Date.now();
  const parts = await Promise.all([ofEachDatabase(env, now), ofTheFirst(env, now)]);
  return parts.flat().join("");
}

/** These carry their database's number, so that one which does not answer is a gap and not a reset. */
async function ofEachDatabase(env: Databases, now: number): Promise<string[]> {
  const { found, unasked } = await withEachHistory(env, async (db, database) => {
    const isCurrent = await catchUp(db, now);
    const [[counted], [waiting]] = await db.batch([
      db.select({ totals: tally.totals }).from(tally),
      db
        .select({ all: count().as("all"), since: min(openApprovals.askedAt).as("since") })
        .from(openApprovals)
        .where(and(eq(openApprovals.state, "pending"), gt(openApprovals.expiresAt, now))),
    ]);
    return { database, isCurrent, totals: counted?.totals, waiting };
  });
  const each = (figure: (one: (typeof found)[number]) => number) =>
    found.map((one): Sample => [figure(one), { database: one.database }]);
  // A counter that first appears at 1 shows no increase, so every code starts at 0.
  const byCode = (which: "decided" | "wouldDeny", codes: string[]) =>
    found.flatMap(({ database, totals }) =>
      codes.map((code): Sample => [totals?.[which][code] ?? 0, { code, database }]),
    );
  const denials = Object.keys(DENIALS);
  return [
    metric(
      "stillholds_decisions_total",
      "counter",
      "Decisions, by the code of the denial or as allowed.",
      byCode("decided", ["allowed", ...denials]),
    ),
    metric(
      "stillholds_shadow_denials_total",
      "counter",
      "Denials that stopped nothing, because the rule or the caller was in shadow mode.",
      byCode("wouldDeny", denials),
    ),
    metric(
      "stillholds_counting_behind",
      "gauge",
      "1 while the newest decisions have not been counted.",
      each(({ isCurrent }) => Number(!isCurrent)),
    ),
    metric(
      "stillholds_approvals_waiting",
      "gauge",
      "Requests that wait for approval.",
      each(({ waiting }) => waiting?.all ?? 0),
    ),
    metric(
      "stillholds_approvals_oldest_seconds",
      "gauge",
      "How long the oldest request has waited.",
      each(({ waiting }) => secondsSince(waiting?.since ?? null, now)),
    ),
    metric("stillholds_database_up", "gauge", "Whether a database of history answered.", [
      ...each(() => 1),
      ...unasked.map(({ number }): Sample => [0, { database: number }]),
    ]),
  ];
}

const total = (path: string) => sql<number>`total(${directory.summary} ->> ${path})`;

async function ofTheFirst(env: Databases, now: number): Promise<string[]> {
  const [[listed], buckets, [cron]] = await withFirstDatabase(env, (db) =>
    db.batch([
      db
        .select({
          faulted: total("$.faulted").as("faulted"),
          suspect: total("$.suspect").as("suspect"),
          backlog: total("$.backlog.events").as("backlog"),
          since: sql<string | null>`min(${directory.summary} ->> '$.backlog.since')`.as("since"),
          unreported: total("$.unknownOutcomes").as("unreported"),
          indeterminate: total("$.attempts.indeterminate").as("indeterminate"),
          disputed: total("$.attempts.disputed").as("disputed"),
        })
        .from(directory)
        .where(
          and(inArray(directory.kind, ["lineage", "source"]), lt(directory.health, HEALTH.healthy)),
        ),
      db.select().from(settleTimes),
      db.select().from(heartbeat),
    ]),
  );
  if (!listed) throw new Error("A sum gave no row.");
  const within = (mostMs: number) =>
    buckets.reduce((sum, { upToMs, changes }) => sum + (upToMs <= mostMs ? changes : 0), 0);
  return [
    metric(
      "stillholds_settle_seconds",
      "histogram",
      "The time until a source's change was settled, of those that had holders to tell.",
      [
        ...SETTLE_BUCKETS_MS.map((ms): Sample => [within(ms), { le: ms / 1000 }, "_bucket"]),
        [within(Infinity), { le: "+Inf" }, "_bucket"],
        [buckets.reduce((sum, { totalMs }) => sum + totalMs, 0) / 1000, {}, "_sum"],
        [within(Infinity), {}, "_count"],
      ],
    ),
    gauge(
      "stillholds_history_backlog_events",
      "Events that wait for D1, in objects whose oldest has waited a minute.",
      listed.backlog,
    ),
    gauge(
      "stillholds_history_backlog_oldest_seconds",
      "How long the oldest of those events has waited.",
      secondsSince(listed.since === null ? null : Date.parse(listed.since), now),
    ),
    gauge("stillholds_suspect_sources", "Sources that have suspect facts.", listed.suspect),
    gauge("stillholds_faulted_lineages", "Lineages in which every gate denies.", listed.faulted),
    metric(
      "stillholds_unknown_outcomes",
      "gauge",
      "Allowed effects of which nobody knows whether they happened.",
      (["unreported", "indeterminate", "disputed"] as const).map((kind) => [
        listed[kind],
        { kind },
      ]),
    ),
    gauge(
      "stillholds_cron_last_run_timestamp_seconds",
      "When Cron last ran and could write to D1, or 0 if it never has.",
      (cron?.at ?? 0) / 1000,
    ),
  ];
}
