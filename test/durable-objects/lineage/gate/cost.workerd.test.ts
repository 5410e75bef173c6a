import { expect, test } from "vitest";
import { EFFECT, sdk } from "#test/support/workerd/api.ts";
import { withCountedLineage } from "#test/support/workerd/counting.ts";
import { ageAllHistory, DAY } from "#test/support/workerd/time.ts";
import { trimHistory } from "#worker/cron/retention.ts";

const DECISIONS = 200;
const KIB = 1024;
const artifact = { id: "plan", revision: 1 };
/** So large a payload gives a lineage its real tables, whose indexes are billed too. */
const LARGE = "x".repeat(100_000);

test("a decision writes at most ten rows in its whole life, sweep and retention included", async () => {
  await ageAllHistory();
  const rows = await withCountedLineage(async ({ call, pass, take, sql, DB }) => {
    await call("publish", {
      artifact: { id: "plan", kind: "plan", payload: LARGE, dependencies: [] },
    });
    await pass(1000);
    take();
    for (let n = 0; n < DECISIONS; n++) {
      await call("gateOnce", { artifact, ...EFFECT, callId: `c${n}` });
      await pass(10);
    }
    await pass(40 * DAY);
    expect(sql.exec("select count(*) as n from leases").one().n).toBe(0);
    await trimHistory({ DB }, Date.now() + 1000 * DAY);
    return take();
  });
  expect(rows.d1).toBeGreaterThan(0);
  expect(rows.all).toBeLessThanOrEqual(10 * DECISIONS);
});

/** One order from its first fact until it has expired. Its source's rows are not counted here. */
async function orderWith(payload) {
  const source = sdk().source(`policy-${crypto.randomUUID()}`);
  await source.put({ kind: "push" });
  await source.set("refunds", { value: 5000 });
  const dependencies = [
    { key: "order", generation: 1 },
    { source: source.name, key: "refunds", generation: 1 },
  ];
  return withCountedLineage(
    async ({ call, pass, take, bytes }) => {
      await call("observe", { key: "order", version: "v1", value: { cents: 1200 } });
      await call("publish", {
        artifact: { id: "plan", kind: "plan", payload, dependencies },
        idempotencyKey: "publish",
      });
      const named = { onceKey: "refund", reference: "order-42", callId: "call" };
      const { leaseId } = await call("gateOnce", { artifact, ...EFFECT, ...named });
      await call("reportOutcome", { leaseId, outcome: "done" });
      await pass(1000);
      const inUse = bytes();
      await pass(60 * DAY);
      await expect(call("status", {})).rejects.toThrow("There is no lineage");
      return { rows: take(), inUse, left: bytes() };
    },
    { STILLHOLDS_EXPIRE_AFTER_IDLE_MS: String(7 * DAY) },
  );
}

test("an order writes at most 72 rows in its lineage and D1, and holds at most 32 KiB", async () => {
  const { rows, inUse, left } = await orderWith(1);
  expect(rows.d1).toBeGreaterThan(0);
  expect(rows.all).toBeLessThanOrEqual(72);
  expect(Math.max(inUse, left)).toBeLessThanOrEqual(32 * KIB);
});

test("an order that outgrew one table gives its room back too", async () => {
  const { inUse, left } = await orderWith(LARGE);
  expect(inUse).toBeGreaterThan(200 * KIB);
  expect(left).toBeLessThanOrEqual(32 * KIB);
});
