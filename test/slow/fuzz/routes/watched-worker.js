// Runs inside workerd, around the built Worker, and tells the test what each request wrote and logged.
import worker, * as built from "./worker.js";

const TABLES = "select name from sqlite_master where type = 'table' and name not glob '_cf_*'";
/** History moves to D1 whenever it is read. The head of each object's chain stands for it. */
const IN_TRANSIT = new Set(["outbox", "stream"]);
const HEAD = "select coalesce((select max(seq) from outbox), shipped_seq) as seq from stream";
/** The tables of D1 that no object's history feeds. */
const D1_TABLES = ["keys", "adapters", "signing_keys"];

let seen = { written: [], logged: [] };
console.error = (line) => seen.logged.push(String(line));

const SMALL_STORE = "small_store";

function rowsOf(sql) {
  const names = Array.from(sql.exec(TABLES), ({ name }) => name);
  if (names.includes(SMALL_STORE)) return smallRowsOf(sql);
  const rows = names
    .filter((name) => !IN_TRANSIT.has(name))
    .map((name) => [name, JSON.stringify(sql.exec(`select * from "${name}"`).toArray())]);
  return Object.fromEntries(
    names.length > 0 ? [...rows, ["history", sql.exec(HEAD).one().seq]] : [],
  );
}

/** The outbox's `seq` and the stream's `shipped_seq` are each their table's second number. */
function smallRowsOf(sql) {
  const all = sql.exec(`select * from ${SMALL_STORE}`).toArray();
  const moving = all.filter((row) => IN_TRANSIT.has(row.of_table));
  const kept = Map.groupBy(
    all.filter((row) => !moving.includes(row)),
    (row) => row.of_table,
  );
  return {
    ...Object.fromEntries([...kept].map(([name, rows]) => [name, JSON.stringify(rows)])),
    history: Math.max(...moving.map((row) => row.integer2)),
  };
}

async function noting(kind, { storage: { sql } }, work) {
  const before = rowsOf(sql);
  const answer = await work();
  const after = rowsOf(sql);
  for (const table of Object.keys({ ...before, ...after })) {
    if (before[table] !== after[table]) seen.written.push(`${kind}.${table}`);
  }
  return answer;
}

const watched = (kind, Base) =>
  class extends Base {
    call(envelope) {
      return noting(kind, this.ctx, () => super.call(envelope));
    }
    fetch(request) {
      return noting(kind, this.ctx, () => super.fetch(request));
    }
    /** Held back until the test asks, so that every write has a request to answer for it. */
    alarm() {}
    runAlarm() {
      return super.alarm();
    }
  };
export const Lineage = watched("lineage", built.Lineage);
export const Source = watched("source", built.Source);

async function d1Rows({ DB }) {
  const tables = await DB.batch(D1_TABLES.map((name) => DB.prepare(`select * from ${name}`)));
  return JSON.stringify(tables.map(({ results }) => results));
}

async function answer(request, env, execution) {
  const [, space, name] = /^\/alarm\/(\w+)\/(.+)/.exec(new URL(request.url).pathname) ?? [];
  if (!space) return worker.fetch(request, env, execution);
  await env[space].get(env[space].idFromName(name)).runAlarm();
  return Response.json({});
}

export default {
  async fetch(request, env, execution) {
    seen = { written: [], logged: [] };
    const before = request.headers.has("watch-d1") && (await d1Rows(env));
    const response = await answer(request, env, execution);
    if (before && before !== (await d1Rows(env))) seen.written.push("D1");
    const text = await response.text();
    if (!request.bodyUsed && !request.body?.locked) await request.arrayBuffer();
    const type = response.headers.get("content-type");
    return Response.json({ status: response.status, type, text, ...seen });
  },
};
