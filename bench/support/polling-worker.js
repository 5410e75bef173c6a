// The built Worker, with a count of what its sources and Cron write, and of the timers that they leave.
import worker, { Source as RealSource } from "./worker.js";

export { Lineage } from "./worker.js";

const blank = () => ({ cursors: [], alarms: 0, calls: 0, loads: 0, busyMs: 0 });
let counted = blank();
/** For each timer that has neither fired nor been cleared, when it is due. */
const timers = new Map();

function spy(target, method, see) {
  const real = target[method];
  target[method] = function (...input) {
    const result = real.apply(this, input);
    see(result, ...input);
    return result;
  };
}
spy(globalThis, "setTimeout", (id, _, ms) => timers.set(id, Date.now() + ms));
spy(globalThis, "clearTimeout", (_, id) => timers.delete(id));
spy(AbortSignal, "timeout", (signal, ms) => timers.set(signal, Date.now() + ms));

async function invoked(work) {
  const start = Date.now();
  counted.calls++;
  const answer = await work();
  counted.busyMs += Date.now() - start;
  return answer;
}

export class Source extends RealSource {
  constructor(state, env) {
    super(state, env);
    counted.loads++;
    spy(state.storage.sql, "exec", (cursor) => counted.cursors.push(cursor));
    spy(state.storage, "setAlarm", () => counted.alarms++);
  }

  call(envelope) {
    return invoked(() => super.call(envelope));
  }

  alarm() {
    return invoked(() => super.alarm());
  }

  /** A cursor can be read only by its own object. */
  take() {
    const { cursors, ...counts } = counted;
    counted = blank();
    const sum = (field) => cursors.reduce((total, cursor) => total + cursor[field], 0);
    const leftMs = Math.max(0, ...Array.from(timers.values(), (due) => due - Date.now()));
    return { ...counts, written: sum("rowsWritten"), read: sum("rowsRead"), leftMs };
  }
}

export default {
  async fetch(request, env, execution) {
    if (request.method !== "PATCH") return worker.fetch(request, env, execution);
    const name = new URL(request.url).pathname.slice(1);
    if (name !== "cron")
      return Response.json(await env.SOURCE.get(env.SOURCE.idFromName(name)).take());
    await worker.scheduled({}, env, execution);
    return Response.json({});
  },
};
