import { env } from "cloudflare:workers";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { LIMITS } from "#core/limits.ts";
import {
  ADMIN_KEY,
  advanceClock,
  newKey,
  newLineage,
  ok,
  sdk,
  send,
} from "#test/support/workerd/api.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";
import { pass } from "#test/support/workerd/time.ts";
import { problem } from "#worker/http/respond.ts";

let team;
let key;
beforeEach(async () => {
  team = `t${crypto.randomUUID().slice(0, 8)}-`;
  key = await newKey(["read"], { prefixes: [team] });
});

async function doctor() {
  await env.DB.prepare("insert or replace into heartbeat values (1, ?)").bind(Date.now()).run();
  const visited = new Set();
  const fetch = (url, init) => {
    const name = /\/v1\/lineages\/([^/?]+)/.exec(url)?.[1];
    if (name) visited.add(name);
    return send(new Request(url, init));
  };
  return { ...(await sdk(key, { fetch, retries: 0 }).operations.doctor()), visited: [...visited] };
}

async function metric(name) {
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const response = await send(new Request("https://stillholds.test/metrics", { headers }));
  const line = (await response.text()).split("\n").find((one) => one.startsWith(`${name} `));
  return Number(line.split(" ").at(-1));
}

async function planned(name) {
  const lineage = newLineage(team + name);
  await lineage.observe("policy", "v1");
  const plan = await lineage.publish("plan", ["policy"]);
  await lineage.history();
  return { lineage, plan };
}

const listMany = (many, health, summary) =>
  env.DB.prepare(
    `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ?)
     insert into directory select 'lineage', ? || n, ?, ? from copies`,
  )
    .bind(many, `${team}a`, health, JSON.stringify(summary))
    .run();

test("among 3,000 lineages, doctor asks only the one whose effect was never reported", async () => {
  await listMany(3000, 2, { faulted: false });
  const before = await metric('stillholds_unknown_outcomes{kind="unreported"}');
  const { lineage, plan } = await planned("z");
  const { leaseId } = await ok(lineage.gateOnce(plan, { onceKey: "a", deduplicatesForMs: 60_000 }));
  await pass(lineage, 1000);
  expect(await doctor()).toMatchObject({
    healthy: true,
    checked: { lineages: 3001, all: true },
    visited: [],
  });

  await lineage.abort();
  await pass(lineage, LIMITS.outcomeWithinMs + 60_000);
  expect(await doctor()).toMatchObject({
    problems: [{ code: "outcome_unknown", lineage: lineage.name, scopes: ["admin"] }],
    visited: [lineage.name],
  });
  expect(await metric('stillholds_unknown_outcomes{kind="unreported"}')).toBe(before + 1);

  await ok(lineage.post(`/leases/${leaseId}/outcome`, { outcome: "done" }));
  await lineage.history();
  expect(await doctor()).toMatchObject({ healthy: true, visited: [] });
  expect(await metric('stillholds_unknown_outcomes{kind="unreported"}')).toBe(before);
});

test("lineages in trouble past those that one run asks are still named", async () => {
  await listMany(1000, 0, { faulted: true });
  await env.DB.prepare("insert into directory values ('lineage', ?, 1, ?)")
    .bind(`${team}z`, JSON.stringify({ troubles: ["endpoint_failing"] }))
    .run();
  onTestFinished(() => env.DB.exec(`delete from directory where instr(name, '${team}') = 1`));
  // The thousand do not exist, like lineages that have just been deleted.
  const fetch = (url, init) =>
    url.includes("/v1/lineages/")
      ? problem({ code: "lineage_not_found", detail: "Gone." })
      : send(new Request(url, init));
  const { problems } = await sdk(key, { fetch }).operations.doctor();
  expect(problems.filter(({ lineage }) => lineage)).toMatchObject([
    { code: "endpoint_failing", fix: `stillholds doctor --lineage ${team}z` },
  ]);
});

test("a lineage whose events D1 refuses lists its backlog, and takes it back", async () => {
  const { lineage } = await planned("a");
  const mend = await breakD1("checkpoints");
  await lineage.observe("policy", "v2");
  await pass(lineage, 1000);
  expect(await metric("stillholds_history_backlog_events")).toBe(0);
  await pass(lineage, 61_000);
  expect(await metric("stillholds_history_backlog_events")).toBeGreaterThan(0);
  expect(await metric("stillholds_history_backlog_oldest_seconds")).toBeGreaterThan(60);
  expect((await doctor()).problems).toMatchObject([
    { code: "outbox_backlog", lineage: lineage.name },
  ]);
  await mend();
  await pass(lineage, 61_000);
  expect(await metric("stillholds_history_backlog_events")).toBe(0);
  expect(await doctor()).toMatchObject({ healthy: true, visited: [] });
});

test("while D1 takes no writes, doctor says so and does not trust the lists", async () => {
  const { lineage } = await planned("a");
  const refusals = { events: "insert", directory: "update", tally: "update" };
  for (const [table, write] of Object.entries(refusals)) {
    await env.DB.exec(
      `create trigger no_${table} before ${write} on ${table} begin select raise(abort, 'database or disk is full'); end`,
    );
    onTestFinished(() => env.DB.exec(`drop trigger no_${table}`));
  }
  await lineage.observe("policy", "v2");
  advanceClock(61_000);
  expect((await doctor()).problems).toMatchObject([
    { code: "quota_spent", detail: expect.stringContaining("disk is full") },
    { code: "outbox_backlog", lineage: lineage.name },
  ]);
});

test("denials are no problem, but doctor says that there are some", async () => {
  const { lineage, plan } = await planned("a");
  await lineage.observe("policy", "v2");
  await lineage.gateOnce(plan);
  expect(await doctor()).toMatchObject({ healthy: true, denied: { count: 1, lineages: 1 } });
});
