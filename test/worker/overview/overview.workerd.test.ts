import { createScheduledController } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { overview as answer } from "#core/schemas/overview.ts";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
} from "#test/support/workerd/api.ts";
import { withAgent } from "#test/support/workerd/approvals.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";
import {
  bindDatabases,
  countingD1,
  failingD1,
  holdersOf,
} from "#test/support/workerd/databases.ts";
import { DAY, HOUR } from "#test/support/workerd/time.ts";
import worker from "#worker/index.ts";

let team;
let key;
beforeEach(async () => {
  team = `t${crypto.randomUUID().slice(0, 8)}-`;
  key = await newKey(["read"], { prefixes: [team] });
});

const look = async (query = "", options = { key }) =>
  answer.parse(await ok(api("GET", `/v1/overview${query}`, undefined, options)));
const causes = ({ causes }) => causes.map(({ cause, count }) => [cause, count]);

async function planned(name, keys = ["policy"]) {
  const lineage = newLineage(team + name);
  for (const one of keys) await lineage.observe(one, "v1");
  return { lineage, plan: await lineage.publish("plan", keys) };
}

async function denying(name, times, factKey = "policy") {
  const { lineage, plan } = await planned(name, [factKey]);
  await lineage.observe(factKey, "v2");
  for (let time = 0; time < times; time++) await lineage.gateOnce(plan);
  await lineage.history();
  return { lineage, plan };
}

test("one change of a shared policy is one line, whatever the lineage, the code and the pinned version", async () => {
  const source = sdk().source(`${team}policy`);
  await source.put({ kind: "push" });
  const change = (value) => source.observe({ key: "refunds", value, overwrite: true });
  const shops = [];
  for (const name of ["a", "b", "c", "d", "e"]) {
    const { observation } = await change(name);
    const { lineage } = await planned(name, ["order"]);
    const pin = { source: source.name, key: "refunds", generation: observation.generation };
    const plan = await lineage.publish("refund", ["order", pin]);
    shops.push({ lineage, plan, lease: await lineage.lease(plan) });
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  }
  await change("last");
  for (const { lineage, plan, lease } of shops) {
    expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
    expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_stale");
  }
  const { body: last } = await shops[2].lineage.gateOnce(shops[2].plan);
  for (const { lineage } of shops) await lineage.history();

  const seen = await look();
  expect(seen).toMatchObject({ allowed: 5, lineageCount: 5, behind: false, crowded: false });
  expect(seen.denied).toMatchObject({
    count: 11,
    otherCauses: 0,
    causes: [
      {
        cause: { reason: "changed", source: source.name, key: "refunds" },
        count: 11,
        lineageCount: 5,
        lineages: [{ name: `${team}c`, count: 3 }, { count: 2 }, { count: 2 }],
        latest: { id: last.decisionId },
      },
    ],
  });
  expect(seen.periods).toHaveLength(60);
  expect(seen.periods.reduce((sum, { denied }) => sum + denied, 0)).toBe(11);
});

test("other causes stand apart, and a key for each order is one cause", async () => {
  await denying("a", 1, "order:1");
  await denying("b", 2, "order:2");
  const { lineage, plan } = await planned("c");
  await lineage.gateOnce(plan, { onceKey: "once" });
  await lineage.gateOnce(plan, { onceKey: "once" });
  await lineage.observe("policy", undefined, { status: "suspect", cause: "No answer." });
  await lineage.gateOnce(plan);
  await lineage.gateOnce(plan);
  await lineage.history();
  expect(causes((await look()).denied)).toEqual([
    [{ reason: "changed", key: "order:*" }, 3],
    [{ reason: "suspect", key: "policy" }, 2],
    [{ reason: "effect_already_used" }, 1],
  ]);
});

test("what shadow mode let pass is listed apart, and marks no lineage", async () => {
  const { rules } = sdk();
  const require = { facts: [{ key: "never pinned" }] };
  await rules.put("trial", { match: { prefixes: [team] }, require, mode: "shadow" });
  onTestFinished(() => rules.remove("trial"));
  const { lineage, plan } = await planned("a");
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  await lineage.gateOnce(plan);
  await lineage.observe("policy", "v2");
  await lineage.gateOnce(plan, { shadow: true });
  await lineage.history();
  const seen = await look();
  expect(causes(seen.wouldDeny)).toEqual([
    [{ reason: "rule_not_met", rule: "trial" }, 2],
    [{ reason: "changed", key: "policy" }, 1],
  ]);
  expect(seen).toMatchObject({ allowed: 2, denied: { count: 0 }, lineages: [] });
});

test("approvals that wait are counted, and the oldest named", async () => {
  const { lineage, ask } = await withAgent(newLineage(`${team}a`));
  const { id } = await ask();
  await lineage.history();
  expect((await look()).approvals).toMatchObject({ waiting: 1, more: false, oldest: [{ id }] });
});

test("a key sees nothing of the lineages beyond its prefixes", async () => {
  await denying("a", 1);
  const outside = newLineage();
  await outside.observe("secret", "v1");
  const plan = await outside.publish("plan", ["secret"]);
  await outside.gateOnce(plan);
  await outside.observe("secret", "v2");
  await outside.gateOnce(plan);
  await outside.history();
  const seen = await look();
  expect(seen).toMatchObject({ allowed: 0, denied: { count: 1 } });
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`secret|${outside.name}`));
  expect(JSON.stringify(await look("", {}))).toContain("secret");
  const blind = { key: await newKey(["gate"]) };
  expect((await api("GET", "/v1/overview", undefined, blind)).status).toBe(403);
});

test("readers and Cron that count at once count each decision once", async () => {
  await denying("a", 7);
  const cron = () => worker.scheduled(createScheduledController(), env);
  await Promise.all([look(), cron(), look(), look("?window=day"), cron()]);
  expect((await look()).denied.count).toBe(7);
  expect((await look("?window=day")).denied.count).toBe(7);
});

test("a denial leaves the hour and then the day, and its rows go with it", async () => {
  const { lineage, plan } = await denying("a", 2);
  await look();
  advanceClock(HOUR + 1000);
  expect((await look()).denied.count).toBe(0);
  expect((await look("?window=day")).denied.count).toBe(2);
  advanceClock(DAY);
  await lineage.gateOnce(plan);
  await lineage.history();
  expect((await look("?window=day")).denied.count).toBe(1);
  expect((await env.DB.prepare("select * from periods").all()).results).toHaveLength(2);
});

test("the overview reads a few rows however many were denied, and writes none when nothing is new", async () => {
  const { lineage } = await denying("a", 1);
  await look();
  // Copies of the denial stand for 6,000 more, which take more than one step.
  await env.DB.prepare(
    `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < 6000)
     insert into events (stream, seq, type, at, hash, body)
     select stream || '-' || (n % 500), n, type, at, hash, ?2 from events, copies
     where stream = ?1 and type = 'gate.denied'`,
  )
    .bind(`lineage/${lineage.name}`, JSON.stringify((await lineage.history()).at(-1)))
    .run();
  const count = { read: 0, written: 0 };
  const counted = { key, bindings: { ...env, DB: countingD1(env.DB, count) } };
  while ((await look("", counted)).behind);
  expect(count.written).toBeLessThan(60);
  Object.assign(count, { read: 0, written: 0 });
  expect(await look("", counted)).toMatchObject({
    lineageCount: 501,
    denied: { count: 6001, causes: [{ count: 6001 }] },
  });
  expect(count.written).toBe(0);
  expect(count.read).toBeLessThan(15);
});

test("every database is counted, and one that cannot be asked is named", async () => {
  await bindDatabases(2);
  const holders = [];
  while (new Set(holders).size < 2)
    holders.push(...(await holdersOf((await denying(`n${holders.length}`, 1)).lineage)));
  expect((await look()).denied).toMatchObject({ count: holders.length, causes: [{}] });
  const bindings = { ...env, DB_2: failingD1("down") };
  expect(await look("", { key, bindings })).toMatchObject({
    denied: { count: holders.filter((number) => number === 1).length },
    unaskedDatabases: [2],
  });
});

test("counts that cannot be brought up to date are shown as behind", async () => {
  await denying("a", 1);
  await look();
  await denying("b", 1);
  const mend = await breakD1("tally");
  expect(await look()).toMatchObject({ behind: true, denied: { count: 1 } });
  await mend();
  expect(await look()).toMatchObject({ behind: false, denied: { count: 2 } });
});

test("on request, lineages that deny are marked and come first, on every size of page", async () => {
  for (const name of ["a", "c"]) await (await planned(name)).lineage.history();
  await denying("b", 1);
  await denying("z", 3);
  const names = async (query) => {
    const found = [];
    for (let after = ""; after !== null; ) {
      const path = `/v1/lineages?${query}${after && `&after=${after}`}`;
      const page = await ok(api("GET", path, undefined, { key }));
      found.push(...page.lineages.map((one) => one.name.slice(-1) + (one.denials?.count ?? "")));
      after = page.next;
    }
    return found;
  };
  for (const limit of [1, 2, 3, 100])
    expect(await names(`first=denying&limit=${limit}`)).toEqual(["z3", "b1", "a", "c"]);
  expect(await names("first=denying&search=-b")).toEqual(["b1"]);
  expect(await names("limit=100")).toEqual(["a", "b", "c", "z"]);
  await breakD1("periods");
  expect(await names("first=denying")).toEqual(["a", "b", "c", "z"]);
});
