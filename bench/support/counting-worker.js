// The built Worker, with a count of the rows that SQLite and D1 say they wrote, and a clock to move.
import worker, * as built from "./worker.js";

const nothing = () => ({ lineage: 0, source: 0, alarms: 0, d1: 0, read: 0 });
let rows = nothing();
/** Kept and read later, because a statement with RETURNING writes as it is read. */
const cursors = [];
let aheadMs = 0;
const realNow = Date.now;
Date.now = () => realNow() + aheadMs;

function after(target, method, count) {
  const real = target[method];
  target[method] = function (...input) {
    return count(real.apply(this, input), input);
  };
}

async function countD1(pending) {
  const answer = await pending;
  for (const result of [answer].flat()) rows.d1 += result.meta.rows_written;
  return answer;
}

let watchingD1 = false;
/** When each object's alarm is due, by its id. */
const alarms = new Map();

const counting = (kind, Base) =>
  class extends Base {
    constructor(state, env) {
      super(state, env);
      after(state.storage.sql, "exec", (cursor) => cursors.push([kind, cursor]) && cursor);
      after(state.storage, "setAlarm", (done, [time]) => {
        alarms.set(`${state.id}`, time);
        rows.alarms++;
        return done;
      });
      if (watchingD1) return;
      watchingD1 = true;
      after(Object.getPrototypeOf(env.DB), "batch", countD1);
      for (const method of ["run", "all"])
        after(Object.getPrototypeOf(env.DB.prepare("")), method, countD1);
    }

    alarm() {
      alarms.delete(`${this.ctx.id}`);
      return super.alarm();
    }

    /** Moves the clock, and runs each alarm at its time. Once it is far ahead, no real alarm comes. */
    async take(skipMs) {
      const end = Date.now() + skipMs;
      const id = `${this.ctx.id}`;
      while (skipMs > 0 && alarms.get(id) <= end) {
        aheadMs += Math.max(0, alarms.get(id) - Date.now());
        await this.alarm();
      }
      aheadMs += Math.max(0, end - Date.now());
      for (const [of, cursor] of cursors.splice(0)) {
        rows[of] += cursor.rowsWritten;
        rows.read += cursor.rowsRead;
      }
      const taken = { rows, bytes: this.ctx.storage.sql.databaseSize, armed: alarms.has(id) };
      rows = nothing();
      return taken;
    }

    /** Only for a lineage that has grown its real tables. */
    leases() {
      return this.ctx.storage.sql.exec("select count(*) as leases from leases").one().leases;
    }
  };

export const Lineage = counting("lineage", built.Lineage);
export const Source = counting("source", built.Source);

export default {
  /** `PATCH /KIND/NAME/METHOD` calls one of the methods above. */
  async fetch(request, env, execution) {
    if (request.method !== "PATCH") return worker.fetch(request, env, execution);
    const [, kind, name, method] = new URL(request.url).pathname.split("/");
    const space = env[kind.toUpperCase()];
    return Response.json(await space.get(space.idFromName(name))[method](await request.json()));
  },
};
