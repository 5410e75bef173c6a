// The built Worker on local workerd, wrapped so that each invocation's subrequests are counted.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { Stillholds } from "../dist/index.js";

const KEY = "admin-key-for-benchmarks";
const text = (path) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");

const COUNTING_ENTRY = `
import { AsyncLocalStorage } from "node:async_hooks";
import worker, { Lineage, Source as Plain } from "./worker.js";

const invocation = new AsyncLocalStorage();
let most = {};
function count(kind) {
  const own = invocation.getStore();
  if (!own) return;
  const name = own.name + ": " + kind;
  own[kind] = (own[kind] ?? 0) + 1;
  most[name] = Math.max(most[name] ?? 0, own[kind]);
}
const counted = (binding, method, kind) => new Proxy(binding, {
  get: (target, name) => (...input) => (name === method && count(kind), target[name](...input)),
});
const watched = (env) => ({
  ...env,
  DB: counted(env.DB, "prepare", "D1 queries"),
  SOURCE: counted(env.SOURCE, "get", "object calls"),
  LINEAGE: counted(env.LINEAGE, "get", "object calls"),
});
const plainFetch = fetch;
globalThis.fetch = (...input) => (count("fetches"), plainFetch(...input));

export { Lineage };
export class Source extends Plain {
  constructor(state, env) { super(state, watched(env)); }
  call(text) { return invocation.run({ name: "source " + JSON.parse(text).call }, () => super.call(text)); }
  alarm() { return invocation.run({ name: "source alarm" }, () => super.alarm()); }
}
export default {
  async fetch(request, env, execution) {
    const { pathname } = new URL(request.url);
    if (pathname === "/cron") await invocation.run({ name: "Cron" }, () => worker.scheduled({}, watched(env)));
    else if (pathname !== "/counts") return worker.fetch(request, env, execution);
    const seen = most;
    if (pathname === "/counts") most = {};
    return Response.json(seen);
  },
};`;

export async function startCountingService() {
  const config = parse(text("wrangler.toml"));
  const data = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
  const miniflare = new Miniflare({
    cf: false,
    defaultPersistRoot: data,
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    modulesRoot: "/",
    modules: [
      { type: "ESModule", path: "/entry.js", contents: COUNTING_ENTRY },
      { type: "ESModule", path: "/worker.js", contents: text("dist/worker.js") },
    ],
    durableObjects: {
      LINEAGE: { className: "Lineage", useSQLite: true },
      SOURCE: { className: "Source", useSQLite: true },
    },
    d1Databases: ["DB"],
    bindings: {
      STILLHOLDS_ADMIN_KEY: KEY,
      STILLHOLDS_ALLOW_PRIVATE_URLS: "true",
      STILLHOLDS_CRON_WAKES_PER_SECOND: process.env.STILLHOLDS_CRON_WAKES_PER_SECOND ?? "",
    },
  });
  const url = (await miniflare.ready).origin;
  const d1 = await miniflare.getD1Database("DB");
  for (const file of readdirSync(new URL("../migrations/d1", import.meta.url)).sort()) {
    if (!file.endsWith(".sql")) continue;
    const statements = text(`migrations/d1/${file}`).split("--> statement-breakpoint");
    await d1.batch(statements.map((statement) => d1.prepare(statement)));
  }
  console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
  return {
    d1,
    stillholds: new Stillholds({ url, key: KEY, timeoutMs: 120_000 }),
    runCron: async () => (await fetch(`${url}/cron`)).json(),
    /** The most subrequests of each kind in one invocation, since this was last called. */
    takeCounts: async () => (await fetch(`${url}/counts`)).json(),
    async stop() {
      await miniflare.dispose();
      rmSync(data, { recursive: true, force: true });
    },
  };
}

/** Runs `work` for 0 to `count` - 1, a few at a time. */
export async function times(count, work, atOnce = 8) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}
