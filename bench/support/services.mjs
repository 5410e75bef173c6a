import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { build } from "tsdown";
import { Stillholds } from "../../dist/index.js";

const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));
const read = (path) => readFileSync(pathOf(path), "utf8");
const config = parse(read("../../wrangler.toml"));
const ADMIN_KEY = "admin-key-for-benchmarks";

/** On disk and on a direct socket, as `stillholds serve` does it. */
async function serve(modules, classes, { shared, ...options } = {}) {
  const data = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
  const miniflare = new Miniflare({
    host: "127.0.0.1",
    cf: false,
    defaultPersistRoot: data,
    ...shared,
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    modulesRoot: "/",
    modules: Object.entries(modules).map(([name, contents]) => ({
      type: "ESModule",
      path: `/${name}`,
      contents,
    })),
    durableObjects: Object.fromEntries(
      classes.map((className) => [className.toUpperCase(), { className, useSQLite: true }]),
    ),
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    ...options,
  });
  const url = (await miniflare.unsafeGetDirectURL()).origin;
  return {
    miniflare,
    url,
    async json(method, path, body) {
      const response = await fetch(url + path, { method, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json();
    },
    async stop() {
      await miniflare.dispose();
      rmSync(data, { recursive: true, force: true });
    },
  };
}

export async function startBare() {
  const [{ chunks }] = await build({
    config: false,
    entry: [pathOf("bare-worker.js")],
    platform: "neutral",
    deps: { alwaysBundle: [/^hono/], neverBundle: [/^cloudflare:/], onlyBundle: false },
    dts: false,
    write: false,
    clean: false,
    logLevel: "error",
  });
  return serve({ "bare.js": chunks[0].code }, ["Bare"]);
}

/** The service with keys and history on. `key` is an agent's, checked against D1 like any other. */
export async function startStillholds({
  entry = "probed-worker.js",
  shared,
  settings,
  databases = 1,
} = {}) {
  const bindings = Array.from({ length: databases }, (_, index) =>
    index ? `DB_${index + 1}` : "DB",
  );
  const service = await serve(
    { "entry.js": read(entry), "worker.js": read("../../dist/worker.js") },
    ["Lineage", "Source"],
    {
      shared,
      d1Databases: bindings,
      bindings: { STILLHOLDS_ADMIN_KEY: ADMIN_KEY, ...settings },
    },
  );
  const all = await Promise.all(bindings.map((name) => service.miniflare.getD1Database(name)));
  for (const name of readdirSync(pathOf("../../migrations/d1")).filter((name) =>
    name.endsWith(".sql"),
  )) {
    for (const d1 of all)
      await d1.batch(
        read(`../../migrations/d1/${name}`)
          .split("--> statement-breakpoint")
          .map((text) => d1.prepare(text.trim())),
      );
  }
  const admin = new Stillholds({
    url: service.url,
    key: ADMIN_KEY,
    timeoutMs: 600_000,
    retries: 0,
  });
  const { key } = await admin.keys.create({ name: "agent", scopes: ["gate"] });
  return {
    ...service,
    d1: all[0],
    databases: all,
    admin,
    key,
    sql: (lineage, ...statements) => service.json("PATCH", `/${lineage.name}`, statements),
  };
}

/** Waits until D1 has all of a lineage's history. */
export async function drained(lineage) {
  while ((await lineage.status()).history.pending > 0) {
    await lineage.transport.get(`${lineage.base}/history`, { limit: 1 });
  }
}

/** Gives a lineage its real tables, so that a benchmark can read and write them with SQL. */
export async function grow(lineage) {
  await lineage.batch({
    observations: [{ key: "large", version: "v1", value: "x".repeat(100_000) }],
  });
}

/** Publishes `count` revisions. `dependenciesOf` is given each one's index. */
export async function publishMany(lineage, count, dependenciesOf, prefix = "r") {
  for (let start = 0; start < count; start += 1000) {
    const artifacts = Array.from({ length: Math.min(1000, count - start) }, (_, offset) => ({
      id: `${prefix}${start + offset}`,
      kind: "plan",
      payload: null,
      dependencies: dependenciesOf(start + offset),
    }));
    await lineage.batch({ artifacts });
    await drained(lineage);
  }
}

/** A plan that requires `count` facts of its own lineage. */
export async function planOnFacts(lineage, count) {
  const keys = Array.from({ length: count }, (_, index) => `fact-${index}`);
  await lineage.batch({ observations: keys.map((key) => ({ key, version: "v1", value: key })) });
  return lineage.artifacts.publish({
    id: "plan",
    kind: "plan",
    payload: null,
    dependencies: keys.map((key) => ({ key, generation: 1 })),
  });
}
