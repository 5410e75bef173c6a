// The built Worker, with a count of the rows that D1 and the lineages' SQLite say they read.
import worker, { Lineage as RealLineage } from "./worker.js";

export { Source } from "./worker.js";

let d1 = 0;
const cursors = [];

export class Lineage extends RealLineage {
  constructor(state, env) {
    const { sql } = state.storage;
    const exec = sql.exec.bind(sql);
    sql.exec = (...query) => cursors[cursors.push(exec(...query)) - 1];
    super(state, env);
  }
}

let watching = false;
function watch({ DB }) {
  watching = true;
  const statement = Object.getPrototypeOf(DB.prepare(""));
  for (const [owner, method] of [
    [Object.getPrototypeOf(DB), "batch"],
    [statement, "run"],
    [statement, "all"],
  ]) {
    const real = owner[method];
    owner[method] = async function (...input) {
      const answer = await real.apply(this, input);
      for (const { meta } of [answer].flat()) d1 += meta.rows_read;
      return answer;
    };
  }
  // It reports no counts of its own.
  statement.raw = async function () {
    return (await this.all()).results.map(Object.values);
  };
}

export default {
  fetch(request, env, execution) {
    if (!watching) watch(env);
    if (request.method !== "PATCH") return worker.fetch(request, env, execution);
    const object = cursors.splice(0).reduce((sum, cursor) => sum + cursor.rowsRead, 0);
    const taken = { d1, object };
    d1 = 0;
    return Response.json(taken);
  },
};
