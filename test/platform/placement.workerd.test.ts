import { env } from "cloudflare:workers";
import { expect, onTestFinished, test } from "vitest";
import { verifyChain } from "#core/chain.ts";
import {
  advanceClock,
  api,
  EFFECT,
  newLineage,
  ok,
  sdk,
  send,
  verdict,
} from "#test/support/workerd/api.ts";
import {
  bindDatabases,
  databaseAt,
  failingD1,
  holdersOf,
} from "#test/support/workerd/databases.ts";
import { exportOf, lose, recover, restore } from "#test/support/workerd/stores.ts";
import { DAY, pass } from "#test/support/workerd/time.ts";
import { retainHistory } from "#worker/cron/retention.ts";

const { operations } = sdk(undefined, { retries: 0 });

async function shipped() {
  const lineage = newLineage();
  await lineage.observe("policy", "v1");
  const plan = await lineage.publish("plan", ["policy"]);
  await lineage.history();
  return { lineage, plan };
}

/** A lineage with a plan in each of these databases. */
async function placedIn(...numbers) {
  const found = new Map();
  for (let tries = 0; !numbers.every((number) => found.has(number)); tries++) {
    expect(tries).toBeLessThan(100);
    const one = await shipped();
    found.set((await holdersOf(one.lineage))[0], one);
  }
  return numbers.map((number) => found.get(number));
}

async function findings(settings = {}) {
  const fetch = (url, init) => send(new Request(url, init), { ...env, ...settings });
  const { lineage } = await shipped();
  const { problems } = await sdk(undefined, { fetch }).operations.doctor({ lineage: lineage.name });
  return problems.filter(({ code }) => code.startsWith("database_"));
}

async function fill(number, bytes) {
  await databaseAt(number).exec(`create table ballast as select zeroblob(${bytes}) as bytes`);
  onTestFinished(() => databaseAt(number).exec("drop table ballast"));
}

test("doctor says when to add a database, and new lineages then go to the one with room", async () => {
  await bindDatabases(2);
  env.STILLHOLDS_D1_LIMIT_MB = "2";
  onTestFinished(() => {
    env.STILLHOLDS_D1_LIMIT_MB = "500";
  });
  await fill(1, 1_000_000);
  expect(await findings()).toEqual([]);
  await fill(2, 1_600_000);
  expect(await findings()).toMatchObject([
    { code: "database_nearly_full", fix: "npm run deploy -- --history-databases 3" },
  ]);
  await bindDatabases(3);
  expect(await findings()).toEqual([]);
  for (let n = 0; n < 5; n++) expect(await holdersOf((await shipped()).lineage)).toEqual([3]);
  expect(await findings({ STILLHOLDS_D1_LIMIT_MB: "1" })).toMatchObject([
    { detail: expect.stringMatching(/^D1 database 1 .* cannot move/) },
    { detail: expect.stringMatching(/^D1 database 2 .* cannot move/) },
  ]);
});

test("adding databases moves nothing, not even a stream that is older than the record", async () => {
  const old = await Promise.all(Array.from({ length: 6 }, shipped));
  for (const { lineage } of old.slice(1))
    await env.DB.prepare("delete from placements where stream = ?")
      .bind(`lineage/${lineage.name}`)
      .run();
  await bindDatabases(3);
  for (const { lineage, plan } of old) {
    await lineage.abort();
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
    expect(verifyChain(await lineage.history())).toMatchObject({ ok: true, head: { seq: 3 } });
    expect(await holdersOf(lineage)).toEqual([1]);
  }
});

test("look-ups span the databases, in order and in pages, and say which they lack", async () => {
  await bindDatabases(3);
  const all = await placedIn(1, 2, 3);
  const reference = crypto.randomUUID();
  const ids = [];
  for (const { lineage, plan } of [...all, ...all.toReversed()]) {
    advanceClock(5);
    ids.unshift((await ok(lineage.gateOnce(plan, { reference }))).decisionId);
  }
  const approvals = [];
  for (const { lineage, plan } of all) {
    advanceClock(5);
    approvals.push((await ok(lineage.post("/approvals", lineage.terms(plan, EFFECT)))).approval.id);
    await lineage.history();
  }
  const idsOf = (items) => items.map(({ id }) => id);
  const search = (options) =>
    Array.fromAsync(operations.findDecisions({ reference, limit: 2 }, options));
  expect(idsOf(await search())).toEqual(ids);
  expect(idsOf(await Array.fromAsync(sdk().approvals.list({ limit: 2 })))).toEqual(approvals);
  expect(await sdk().approvals.get(approvals[2])).toMatchObject({ lineage: all[2].lineage.name });
  expect(await operations.explain(ids[2])).toMatchObject({
    complete: true,
    facts: [{ key: "policy" }],
  });
  expect(idsOf((await operations.decisions(all[2].lineage.name)).decisions)).toEqual(
    ids.slice(2, 4),
  );
  const { lineages } = await ok(api("GET", `/v1/lineages?search=${all[2].lineage.name}`));
  expect(lineages).toHaveLength(1);

  for (const third of [failingD1("Network connection lost."), undefined]) {
    env.DB_3 = third;
    const unasked = new Set();
    const found = await search({ onUnaskedDatabases: (numbers) => unasked.add(...numbers) });
    expect([idsOf(found), [...unasked]]).toEqual([ids.toSpliced(2, 2), [3]]);
    const inbox = await ok(api("GET", "/v1/approvals"));
    expect([idsOf(inbox.approvals), inbox.unaskedDatabases]).toEqual([approvals.slice(0, 2), [3]]);
    await expect(sdk().approvals.list().next()).rejects.toThrow("database 3 could not be asked");
    expect((await operations.explain(ids[0])).complete).toBe(true);
    for (const path of [
      `/v1/decisions/${ids[2]}`,
      `/v1/approvals/${approvals[2]}`,
      `${all[2].lineage.base}/history`,
    ])
      expect((await api("GET", path)).body).toMatchObject({
        status: 503,
        detail: expect.stringContaining("database 3"),
      });
    expect(await findings()).toMatchObject([{ code: "database_unreachable" }]);
  }
});

test("events wait for a database that is not bound, and go nowhere else", async () => {
  await bindDatabases(3);
  const [{ lineage, plan }] = await placedIn(3);
  await bindDatabases(1);
  await lineage.abort();
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  expect(await verdict(lineage.get("/history"))).toBe("unavailable");
  expect((await sdk().lineage(lineage.name).status()).history).toMatchObject({
    pending: 1,
    failure: expect.stringContaining("--history-databases 3"),
  });
  await bindDatabases(3);
  expect(verifyChain(await lineage.history())).toMatchObject({ ok: true, head: { seq: 3 } });
  expect(await holdersOf(lineage)).toEqual([3]);
});

test.each(["kept", "rolled back"])(
  "a lost lineage finds its chain, with the record %s",
  async (record) => {
    await bindDatabases(2);
    const [{ lineage, plan }] = await placedIn(2);
    const pages = await exportOf(lineage);
    await ok(lineage.gateOnce(plan, { onceKey: "refund" }));
    await lose(lineage);
    if (record !== "kept")
      await env.DB.prepare("delete from placements where stream = ?")
        .bind(`lineage/${lineage.name}`)
        .run();

    await bindDatabases(1);
    await expect(restore(lineage, pages, { withoutHistory: true })).rejects.toThrow("is not bound");
    await bindDatabases(3);
    await restore(lineage, pages);
    await pass(lineage, 1000);
    await recover(lineage);
    await lineage.observe("policy", "v1");
    expect(await verdict(lineage.gateOnce(plan, { onceKey: "refund" }))).toBe(
      "effect_already_used",
    );
    expect(verifyChain(await lineage.history()).ok).toBe(true);
    expect(await holdersOf(lineage)).toEqual([2]);
  },
);

test("retention trims every database that answers", async () => {
  await bindDatabases(3);
  const all = await placedIn(1, 2, 3);
  await placedIn(1, 2, 3);
  const settings = { STILLHOLDS_HISTORY_DAYS: "1", DB_2: failingD1("Network connection lost.") };
  await expect(retainHistory({ ...env, ...settings }, Date.now() + 9 * DAY)).rejects.toThrow(
    "database 2",
  );
  const pages = await Promise.all(all.map(({ lineage }) => ok(lineage.get("/history"))));
  expect(pages.map(({ checkpoint }) => checkpoint?.seq)).toEqual([2, undefined, 2]);
});
