import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createLineage } from "#objects/lineage/host.ts";
import { livePorts } from "#platform/object/ports.ts";
import { objectClient } from "#platform/rpc.ts";
import { newLineage } from "./api.ts";
import { countingD1 } from "./databases.ts";

const ADMIN = { id: "admin", name: "admin", scopes: ["admin"] };

/**
 * Runs `work` inside a new lineage's object, with a clock and an alarm that `pass` moves. `take`
 * gives the rows that workerd's SQLite and D1 have counted since it was last called.
 */
export function withCountedLineage(work, settings = {}) {
  const { name, stub } = newLineage();
  return runInDurableObject(stub(), (_, state) => {
    const count = { written: 0, read: 0, alarms: 0 };
    const DB = countingD1(env.DB, count);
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
        const { written: d1, alarms } = count;
        Object.assign(count, { written: 0, alarms: 0 });
        return { object, alarms, d1, all: object + alarms + d1 };
      },
    });
  });
}
