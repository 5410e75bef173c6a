// `stillholds serve` with many lineages: made quickly, and then started after a night off.
// Needs Linux, with cc and sqlite3.
// npm run build && node bench/serve-lineages.mjs [3000] [--real N] [--made-by OTHER/dist/cli.js] [--watch SECONDS]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { copyLineage, sqlite, storeIn } from "./support/copy-lineage.mjs";
import { connection, gateBody, median, timed } from "./support/load.mjs";
import { ADMIN_KEY, startServe } from "./support/serve.mjs";
import { planOnFacts } from "./support/services.mjs";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { real: { type: "string" }, "made-by": { type: "string" }, watch: { type: "string" } },
});
const COUNT = Number(positionals[0] ?? 3000);
/** These are made over HTTP, and the rest are copies of the first. */
const REAL = Math.min(COUNT, Number(values.real ?? COUNT));
const nameOf = (index) => `order-${String(index).padStart(7, "0")}`;
/** How long to wait for the overdue work. By default, until it is done. */
const WATCH_MS = Number(values.watch ?? Infinity) * 1000;
const CONNECTIONS = 16;
const HOUR_MS = 3_600_000;
/** The work is given up for lost if nothing more of it is done in this time. */
const STALLED_MS = 120_000;

const run = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();

/** An order whose one fact lapses during the night. */
const ORDER = JSON.stringify({
  observations: [{ key: "order", version: "v1", value: { cents: 1200 }, validForMs: 8 * HOUR_MS }],
  artifacts: [
    { id: "plan", kind: "plan", payload: null, dependencies: [{ key: "order", generation: 1 }] },
  ],
});

/** The events of one type that have reached D1. */
function shipped({ data }, type) {
  const file = storeIn(join(data, "d1", "miniflare-D1DatabaseObject"));
  return Number(sqlite(file, `select count(*) from events where type = '${type}'`, "-readonly"));
}

/** Samples workerd until the returned function is called, which describes the peaks. */
function watch(service) {
  const pid = run("pgrep", "-P", String(service.pid), "workerd");
  const isStore = (fd) => {
    try {
      return /Lineage\/[0-9a-f]{64}\.sqlite$/.test(readlinkSync(`/proc/${pid}/fd/${fd}`));
    } catch {
      return false;
    }
  };
  let most = 0;
  const sample = () => {
    most = Math.max(most, readdirSync(`/proc/${pid}/fd`).filter(isStore).length);
  };
  const timer = setInterval(sample, 2000).unref();
  return () => {
    clearInterval(timer);
    sample();
    const kib = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
    return `At most ${most} lineages were in memory, and workerd took ${Math.round(kib / 1024)} MB.`;
  };
}

/** Runs `meanwhile` until D1 has so many events of a type, or until a time. */
async function untilAll(service, type, wanted, meanwhile, end = Infinity) {
  let last = { count: -1, at: 0 };
  for (let count = shipped(service, type); count < wanted; count = shipped(service, type)) {
    if (count > last.count) last = { count, at: Date.now() };
    if (Date.now() - last.at > STALLED_MS) throw new Error(`Only ${count} ${type} came.`);
    if (Date.now() > end) return;
    for (let turn = 0; turn < 10; turn++) await Promise.all([meanwhile(), sleep(200)]);
  }
}

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const folder = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
const clock = join(folder, "clock-ahead.so");
const clockSource = fileURLToPath(new URL("support/clock-ahead.c", import.meta.url));
run("cc", "-shared", "-fPIC", `-DAHEAD_S=${14 * 3600}`, "-o", clock, clockSource);
let service = await startServe(folder, { cli: values["made-by"] });
try {
  let peaks = watch(service);
  await planOnFacts(service.admin.lineage("steady"), 3);
  let next = 0;
  async function makeOrders() {
    const { post, close } = await connection(service.url, ADMIN_KEY);
    while (next < REAL) await post(`/v1/lineages/${nameOf(next++)}/batch`, ORDER);
    close();
  }
  const madeMs = await timed(async () => {
    await Promise.all(Array.from({ length: CONNECTIONS }, makeOrders));
    await untilAll(service, "artifact.published", REAL + 1, () => {});
  });
  console.log(`${REAL} lineages were made in ${seconds(madeMs)}, with no error. ${peaks()}`);
  await service.stop();
  const copies = Array.from({ length: COUNT - REAL }, (_, index) => nameOf(REAL + index));
  if (copies.length > 0) copyLineage(service.data, nameOf(0), copies);

  const start = performance.now();
  service = await startServe(folder, { env: { LD_PRELOAD: clock } });
  const listenedMs = performance.now() - start;
  peaks = watch(service);
  async function gate(name) {
    const { post, close } = await connection(service.url, ADMIN_KEY);
    return timed(() => post(`/v1/lineages/${name}/gate`, gateBody())).finally(close);
  }
  const firstMs = await gate("steady");
  console.log(
    `After 14 hours off it listened in ${seconds(listenedMs)}, and allowed ${Math.round(firstMs)} ms later.`,
  );
  const lapsed = await gate(nameOf(COUNT - 1)).catch(String);
  if (!/dependency_unverified/.test(lapsed)) throw new Error(`A lapsed order answered ${lapsed}`);
  const gates = [firstMs];
  await untilAll(
    service,
    "fact.suspect",
    COUNT,
    async () => gates.push(await gate("steady")),
    Date.now() + WATCH_MS,
  );
  console.log(
    `${shipped(service, "fact.suspect")} of ${COUNT} overdue lapses were in history after ${seconds(performance.now() - start)}. ` +
      `Meanwhile ${gates.length} gates took ${median(gates).toFixed(1)} ms in the median, and ${Math.round(Math.max(...gates))} ms at most. ${peaks()}`,
  );
} finally {
  await service.stop();
  rmSync(folder, { recursive: true, force: true });
}
