// The built Worker, with a count of the rows that SQLite and D1 say they wrote, and a clock to move.
import worker, { Lineage as RealLineage } from "./worker.js";

export { Source } from "./worker.js";

let rows = { object: 0, alarms: 0, d1: 0 };
let aheadMs = 0;
const realNow = Date.now;
Date.now = () => realNow() + aheadMs;

function after(target, method, count) {
  const real = target[method];
  target[method] = function (...input) {
    return count(real.apply(this, input));
  };
}

async function countD1(pending) {
  const answer = await pending;
  for (const result of [answer].flat()) rows.d1 += result.meta.rows_written;
  return answer;
}

let watchingD1 = false;

export class Lineage extends RealLineage {
  #cursors = [];

  constructor(state, env) {
    super(state, env);
    // Kept and read later, because a statement with RETURNING writes as it is read.
    after(state.storage.sql, "exec", (cursor) => this.#cursors.push(cursor) && cursor);
    after(state.storage, "setAlarm", (done) => ++rows.alarms && done);
    if (watchingD1) return;
    watchingD1 = true;
    after(Object.getPrototypeOf(env.DB), "batch", countD1);
    after(Object.getPrototypeOf(env.DB.prepare("")), "run", countD1);
  }

  async take(skipMs) {
    aheadMs += skipMs;
    for (let run = 0; run < 3 && skipMs > 0; run++) await this.alarm();
    for (const cursor of this.#cursors.splice(0)) rows.object += cursor.rowsWritten;
    const { leases } = this.ctx.storage.sql.exec("select count(*) as leases from leases").one();
    const taken = { ...rows, leases, size: this.ctx.storage.sql.databaseSize };
    rows = { object: 0, alarms: 0, d1: 0 };
    return taken;
  }
}

export default {
  fetch(request, env, execution) {
    if (request.method !== "PATCH") return worker.fetch(request, env, execution);
    const lineage = env.LINEAGE.get(env.LINEAGE.idFromName(new URL(request.url).pathname.slice(1)));
    return request.json().then(async (skipMs) => Response.json(await lineage.take(skipMs)));
  },
};
