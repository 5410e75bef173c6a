import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { advanceClock, api, sdk, send, withPlan } from "#test/support/workerd/api.ts";
import { failingD1 } from "#test/support/workerd/databases.ts";

test.each([
  [
    "Your account has exceeded D1's free tier daily row read limit.",
    "d1_rows_read",
    "midnight UTC",
  ],
  [
    "Your account has exceeded D1's free tier daily row write limit.",
    "d1_rows_written",
    "midnight UTC",
  ],
  ["Exceeded maximum DB size.", "d1_database_size", "--history-databases"],
  ["Your account has exceeded D1's maximum account storage limit", "d1_account_storage", "quota"],
  ["database or disk is full: SQLITE_FULL", "storage_full", "disk is full"],
  ["Network connection lost.", undefined, "did not answer"],
])("D1 says %s", async (message, quota, words) => {
  const bindings = { ...env, DB: failingD1(message) };
  const { status, body } = await api("GET", "/v1/keys", undefined, { bindings });
  expect([status, body.quota]).toEqual([503, quota]);
  expect(body.detail).toContain(words);
  expect(body.detail).not.toContain("migration");
});

test("only a missing table is blamed on the migrations", async () => {
  const bindings = { ...env, DB: failingD1("no such table: keys: SQLITE_ERROR") };
  expect((await api("GET", "/v1/keys", undefined, { bindings })).body.detail).toContain(
    "migrations",
  );
});

test.each([
  ["volume of requests", "object_requests"],
  ["duration", "object_duration"],
])(
  "an object that cannot be called for its %s says so, and so does doctor",
  async (what, quota) => {
    const call = () =>
      Promise.reject(new Error(`Exceeded allowed ${what} in Durable Objects free tier.`));
    const bindings = { ...env, LINEAGE: { idFromName: String, get: () => ({ call }) } };
    const { body } = await api("GET", "/v1/lineages/a", undefined, { bindings });
    expect(body).toMatchObject({
      status: 503,
      quota,
      detail: expect.stringContaining("daily quota"),
    });
    const fetch = (url, init) => send(new Request(url, init), bindings);
    const { problems } = await sdk(undefined, { fetch, retries: 0 }).operations.doctor({
      lineage: "a",
    });
    expect(problems).toMatchObject([
      { code: "quota_spent", detail: expect.stringContaining("daily quota") },
    ]);
  },
);

test("a gate whose object may write no more rows says so, and allows nothing", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.history();
  await runInDurableObject(lineage.stub(), (_, { storage }) => {
    const spy = vi.spyOn(storage, "transactionSync").mockImplementation(() => {
      throw new Error("Exceeded allowed rows written in Durable Objects free tier.");
    });
    onTestFinished(() => spy.mockRestore());
  });
  expect((await lineage.gateOnce(plan)).body).toMatchObject({
    status: 503,
    quota: "object_rows_written",
  });
});

test("a backlog behind a full database says that it is full, even after a restart", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.history();
  await env.DB.exec(
    "create trigger full before insert on events begin select raise(abort, 'Exceeded maximum DB size.'); end",
  );
  onTestFinished(() => env.DB.exec("drop trigger full"));
  await lineage.gateOnce(plan);
  await lineage.abort();
  advanceClock(61_000);
  const { problems } = await sdk().operations.doctor({ lineage: lineage.name });
  expect(problems).toMatchObject([
    { code: "outbox_backlog", detail: expect.stringContaining("D1 is full") },
  ]);
});
