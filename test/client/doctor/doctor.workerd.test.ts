import { env } from "cloudflare:workers";
import { expect, onTestFinished, test } from "vitest";
import { advanceClock, newLineage, sdk, send } from "#test/support/workerd/api.ts";
import { HOUR } from "#test/support/workerd/time.ts";

// These problems need a broken D1 or another clock. The tests of the command have the others.
async function doctor(lineage, settings = {}) {
  const fetch = (url, init) => send(new Request(url, init), { ...env, ...settings });
  const client = sdk(undefined, { fetch, retries: 0 });
  return (await client.operations.doctor({ lineage: lineage.name })).problems;
}
async function running() {
  const lineage = newLineage();
  await lineage.observe("policy", "v1");
  await lineage.history();
  await env.DB.prepare("insert or replace into heartbeat values (1, ?)").bind(Date.now()).run();
  return lineage;
}
async function breakD1(change, undo) {
  await env.DB.exec(change);
  onTestFinished(() => env.DB.exec(undo));
}

test("a Cron that has never run is healthy only while the deployment is new", async () => {
  const lineage = await running();
  await env.DB.exec(
    "delete from heartbeat; update d1_migrations set applied_at = current_timestamp",
  );
  expect(await doctor(lineage)).toEqual([]);
  advanceClock(HOUR);
  expect(await doctor(lineage)).toMatchObject([{ code: "cron_dead", since: expect.any(String) }]);
});

test("a Cron that has stopped is named with its last run, and one that is not due is not", async () => {
  const lineage = await running();
  advanceClock(HOUR);
  expect(await doctor(lineage, { STILLHOLDS_CRON_PERIOD_MS: String(2 * HOUR) })).toEqual([]);
  const [problem] = await doctor(lineage);
  expect(problem).toMatchObject({ code: "cron_dead", fix: "npm run deploy" });
  expect(Date.now() - Date.parse(problem.since)).toBeGreaterThanOrEqual(HOUR);
});

test("a mistyped setting is named as one", async () => {
  expect(await doctor(await running(), { STILLHOLDS_HISTORY_DAYS: "30d" })).toMatchObject([
    { code: "not_configured", detail: expect.stringContaining("STILLHOLDS_HISTORY_DAYS") },
  ]);
});

test("a migration that is not applied is named", async () => {
  const lineage = await running();
  await breakD1(
    "alter table d1_migrations rename to away",
    "alter table away rename to d1_migrations",
  );
  expect(await doctor(lineage)).toMatchObject([
    { code: "migrations_pending", detail: expect.stringContaining("0000_initial.sql") },
  ]);
});

test("D1 is named when it nears its limit", async () => {
  const lineage = await running();
  await breakD1("create table ballast as select zeroblob(900000) as bytes", "drop table ballast");
  expect(await doctor(lineage, { STILLHOLDS_D1_LIMIT_MB: "1" })).toMatchObject([
    { code: "database_nearly_full" },
  ]);
});

test("events that D1 does not take are a backlog after a minute", async () => {
  const lineage = await running();
  await breakD1("alter table events rename to away", "alter table away rename to events");
  await lineage.observe("policy", "v2");
  expect(await doctor(lineage)).toEqual([]);
  advanceClock(61_000);
  expect(await doctor(lineage)).toMatchObject([
    { code: "outbox_backlog", lineage: lineage.name, since: expect.any(String) },
  ]);
});

test("with D1 down, a lineage that is named is still asked", async () => {
  const lineage = await running();
  await lineage.sql(
    "update lineage set fault_cause = 'integrity', fault_detail = 'Damaged.', faulted_at = 1",
  );
  await lineage.abort();
  const DB = {
    prepare: () => {
      throw new Error("D1 is down");
    },
  };
  expect((await doctor(lineage, { DB })).map(({ code }) => code)).toEqual([
    "unreachable",
    "lineage_faulted",
  ]);
});
