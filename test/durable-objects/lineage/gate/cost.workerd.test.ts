import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { createLineage } from "#objects/lineage/host.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { livePorts } from "#platform/object/ports.ts";
import { objectClient } from "#platform/rpc.ts";
import { EFFECT, newLineage } from "#test/support/workerd/api.ts";
import { ageAllHistory, DAY } from "#test/support/workerd/time.ts";
import { trimHistory } from "#worker/cron/retention.ts";

const DECISIONS = 200;
const ADMIN = { id: "admin", name: "admin", scopes: ["admin"] };

/** D1, adding up the rows that it reports to have written. */
function countingD1(count) {
  const note = (result) => {
    count.d1 += result.meta.rows_written;
    return result;
  };
  const wrap = (statement) => ({
    statement,
    bind: (...values) => wrap(statement.bind(...values)),
    run: () => statement.run().then(note),
    all: () => statement.all().then(note),
    raw: () => statement.raw(),
    first: () => statement.first(),
  });
  return {
    prepare: (text) => wrap(env.DB.prepare(text)),
    batch: async (all) => (await env.DB.batch(all.map((one) => one.statement))).map(note),
  };
}

/** Rows written for a run of one-call decisions, as workerd's SQLite and D1 count them. */
async function rowsWritten() {
  const { name, stub } = newLineage();
  const count = { object: 0, d1: 0, alarms: 0 };
  const DB = countingD1(count);
  await ageAllHistory();
  await runInDurableObject(stub(), async (_, state) => {
    let [now, alarmAt] = [Date.now(), Infinity];
    const cursors = [];
    const storage = {
      sql: { exec: (...query) => cursors[cursors.push(state.storage.sql.exec(...query)) - 1] },
      transactionSync: (work) => state.storage.transactionSync(work),
      async setAlarm(time) {
        alarmAt = time;
        count.alarms++;
      },
    };
    const host = createLineage({
      ...livePorts(state, env),
      storage,
      history: d1History({ DB }),
      now: () => now,
    });
    const call = objectClient(() => host, name, ADMIN);
    async function pass(ms) {
      const end = now + ms;
      while (alarmAt <= end) {
        [now, alarmAt] = [alarmAt, Infinity];
        await host.alarm();
      }
      now = end;
    }
    // So large a payload gives it its real tables, whose indexes are billed too.
    const payload = "x".repeat(100_000);
    await call("publish", { artifact: { id: "plan", kind: "plan", payload, dependencies: [] } });
    await pass(1000);
    Object.assign(count, { d1: 0, alarms: 0 });
    cursors.length = 0;
    for (let n = 0; n < DECISIONS; n++) {
      await call("gateOnce", { artifact: { id: "plan", revision: 1 }, ...EFFECT, callId: `c${n}` });
      await pass(10);
    }
    await pass(40 * DAY);
    expect(host.context.sql.exec("select count(*) as n from leases").one().n).toBe(0);
    count.object = cursors.reduce((sum, cursor) => sum + cursor.rowsWritten, 0);
  });
  await trimHistory({ DB }, Date.now() + 1000 * DAY);
  return count;
}

test("a decision writes at most ten rows in its whole life, sweep and retention included", async () => {
  const rows = await rowsWritten();
  expect(rows.d1).toBeGreaterThan(0);
  expect(rows.object + rows.alarms + rows.d1).toBeLessThanOrEqual(10 * DECISIONS);
});
