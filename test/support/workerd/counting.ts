import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createLineage } from "#objects/lineage/host.ts";
import { livePorts } from "#platform/object/ports.ts";
import { objectClient } from "#platform/rpc.ts";
import { newLineage } from "./api.ts";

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

/**
 * Runs `work` inside a new lineage's object, with a clock and an alarm that `pass` moves. `take`
 * gives the rows that workerd's SQLite and D1 have counted since it was last called.
 */
export function withCountedLineage(work, settings = {}) {
  const { name, stub } = newLineage();
  return runInDurableObject(stub(), (_, state) => {
    const count = { d1: 0, alarms: 0 };
    const DB = countingD1(count);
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
    const ports = livePorts(state, { ...env, ...settings, DB });
    const host = createLineage({ ...ports, storage, now: () => now });
    return work({
      DB,
      call: objectClient(() => host, name, ADMIN),
      sql: host.context.sql,
      bytes: () => state.storage.sql.databaseSize,
      async pass(ms) {
        const end = now + ms;
        while (alarmAt <= end) {
          [now, alarmAt] = [alarmAt, Infinity];
          await host.alarm();
        }
        now = end;
      },
      take() {
        const object = cursors.splice(0).reduce((sum, cursor) => sum + cursor.rowsWritten, 0);
        const taken = { ...count, object, all: object + count.alarms + count.d1 };
        Object.assign(count, { d1: 0, alarms: 0 });
        return taken;
      },
    });
  });
}
