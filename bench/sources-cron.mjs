// Cron with many URLs due on a loopback origin: are all checked, within the limits?
// npm run build && node bench/sources-cron.mjs [10000]
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { startCountingService, times } from "./support/sources.mjs";

const COUNT = Number(process.argv[2] ?? 10_000);
const DAY_MS = 86_400_000;
const PATIENCE_MS = 15 * 60_000;
const FREE_PLAN = { "object calls": 1000, "D1 queries": 50, fetches: 50 };

const hits = new Map();
const origin = createServer(({ url }, response) => {
  hits.set(url, (hits.get(url) ?? 0) + 1);
  response.setHeader("etag", '"1"').end(`The page at ${url}`);
}).listen(0, "127.0.0.1");
await once(origin, "listening");
const service = await startCountingService();
const sourceAt = (index) => service.stillholds.source(`page-${index}`);

async function until(done) {
  const end = Date.now() + PATIENCE_MS;
  while (Date.now() < end && !(await done())) await sleep(2000);
}

try {
  const base = `http://127.0.0.1:${origin.address().port}`;
  await times(COUNT, (index) =>
    sourceAt(index).put({
      kind: "url",
      url: `${base}/${index}`,
      predicate: "url_etag",
      everyMs: DAY_MS,
    }),
  );
  await until(
    async () =>
      (await service.d1.prepare("select count(*) as n from schedule").first("n")) === COUNT,
  );
  console.log(`Added after ${Math.round(process.uptime())} s.`);
  await service.d1.exec("update schedule set due_at = 0");
  await service.takeCounts();

  const start = performance.now();
  const seconds = () => ((performance.now() - start) / 1000).toFixed(1);
  const due = () =>
    service.d1.prepare("select count(*) as n from schedule where due_at = 0").first("n");
  for (let run = 1; (await due()) > 0; run++) {
    await service.runCron();
    console.log(`Run ${run} of Cron ended after ${seconds()} s, with ${await due()} left.`);
  }
  await until(() => hits.size === COUNT);
  const requests = [...hits.values()].reduce((sum, count) => sum + count, 0);
  console.log(
    `${hits.size} of ${COUNT} URLs were fetched, in ${requests} requests, after ${seconds()} s.`,
  );

  const stored =
    "select count(distinct stream) as n from events where type like 'fact.%' and stream in (select 'source/' || name from directory where kind = 'source' and health = 2)";
  const countChecked = () => service.d1.prepare(stored).first("n");
  await until(async () => (await countChecked()) === COUNT);
  const checked = await countChecked();
  const counts = await service.takeCounts();
  console.log(
    `${checked} sources stored a good check. Most subrequests in one invocation:`,
    counts,
  );
  const over = Object.entries(counts).some(([name, most]) => most > FREE_PLAN[name.split(": ")[1]]);
  if (over || checked < COUNT) process.exitCode = 1;
} finally {
  await service.stop();
  origin.close();
}
