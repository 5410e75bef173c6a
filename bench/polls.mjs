// What one poll that finds nothing costs: rows, calls, and how long its timers keep the object awake.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { startStillholds } from "./support/services.mjs";

const TARGET_ROWS = 4;
const POLLS = 5;
/** Longer than the jitter of a Cron with this period, the poll, and the shipping of any history. */
const QUIET_MS = 1000;
/** workerd drops an object after ten seconds in which nothing of it is pending. */
const DROPPED_AFTER_MS = 11_000;

let requests = 0;
const origin = createServer(({ headers }, response) => {
  requests++;
  if (headers["if-none-match"] === '"1"') return response.writeHead(304).end();
  response.setHeader("etag", '"1"').end(JSON.stringify({ object: { sha: "a".repeat(40) } }));
}).listen(0, "127.0.0.1");
await once(origin, "listening");
const url = `http://127.0.0.1:${origin.address().port}`;

const branch = { kind: "github", ref: "main", repository: "acme/shop", token: "t", apiUrl: url };
const globs = (count) => Array.from({ length: count }, (_, index) => `paths:part-${index}/**`);
const CASES = [
  ["A URL", { kind: "url", url, predicate: "url_etag" }, ["content"]],
  ["A branch with 1 glob", branch, globs(1)],
  ["A branch with 200 globs", branch, globs(200)],
  ["A branch with 2,000 globs", branch, globs(2000)],
];

const service = await startStillholds({
  entry: "polling-worker.js",
  settings: { STILLHOLDS_ALLOW_PRIVATE_URLS: "true", STILLHOLDS_CRON_PERIOD_MS: "200" },
});
try {
  for (const [index, [label, settings, keys]] of CASES.entries()) {
    const name = `polled-${index}`;
    const source = service.admin.source(name);
    const take = () => service.json("PATCH", `/${name}`);
    /** Resolves to the rows that moving a source on in Cron's schedule writes. */
    async function poll() {
      const due = service.d1.prepare("update schedule set due_at = 0 where name = ?").bind(name);
      const { meta } = await due.run();
      await service.json("PATCH", "/cron");
      await sleep(QUIET_MS);
      return meta.rows_written;
    }
    await source.put({ ...settings, everyMs: 86_400_000 });
    for (let start = 0; start < keys.length; start += 1000)
      await source.transport.post(`${source.base}/read`, { keys: keys.slice(start, start + 1000) });
    await sleep(3 * QUIET_MS);
    await poll();
    await take();

    requests = 0;
    let schedule = 0;
    for (let count = 0; count < POLLS; count++) schedule += await poll();
    if (requests !== POLLS) throw new Error(`${POLLS} polls made ${requests} requests.`);
    const { written, alarms, read, calls, busyMs, leftMs } = await take();
    const rows = (written + alarms) / POLLS;
    await sleep(DROPPED_AFTER_MS);
    const wasDropped = (await take()).loads > 0;
    console.log(
      `${label}: ${rows} rows written (${alarms / POLLS} of them alarms; at most ${TARGET_ROWS}: ${rows <= TARGET_ROWS ? "met" : "MISSED"}), ` +
        `${read / POLLS} read, ${calls / POLLS} calls, ${schedule / POLLS} rows of Cron's schedule in D1. ` +
        `Busy for ${busyMs / POLLS} ms, with timers left for ${leftMs} ms (none, and then dropped from memory: ${leftMs === 0 && wasDropped ? "met" : "MISSED"}).`,
    );
  }
} finally {
  await service.stop();
  origin.close();
}
