import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { loadConfig } from "#cli/commands/serve/config.ts";
import { migrateD1 } from "#cli/commands/serve/migrate-d1.ts";
import { startRuntime } from "#cli/commands/serve/runtime.ts";
import { workersOf } from "#cli/commands/serve/worker-options.ts";
import { memoryTarget } from "#test/support/memory-target.ts";
import { ADMIN_KEY } from "#test/support/service.ts";

export const TARGET = "https://shop.test/pay";
const target = memoryTarget();
let url;

/** All that the Worker fetches ends here, whatever address a case invents. */
async function outboundService(request) {
  const init = { method: request.method, headers: [...request.headers] };
  if (request.url !== TARGET || init.method !== "POST") {
    return new Response("<p>Terms</p>", { headers: { "content-type": "text/html" } });
  }
  return target.handle(new Request(TARGET, { ...init, body: await request.text() }));
}

/** Runs the built Worker on workerd, inside watched-worker.js and with no network. */
export function watchedService() {
  const data = mkdtempSync(join(tmpdir(), "stillholds-test-"));
  let runtime;
  beforeAll(async () => {
    const config = loadConfig();
    const shared = { host: "127.0.0.1", cf: false, logRequests: false, defaultPersistRoot: data };
    await migrateD1(config, data, shared);
    const [main, ...others] = workersOf(
      config,
      { data, port: 0 },
      { STILLHOLDS_ADMIN_KEY: ADMIN_KEY },
    );
    const contents = readFileSync(new URL("watched-worker.js", import.meta.url), "utf8");
    const modules = [{ type: "ESModule", path: "/watched.js", contents }, main.modules.at(-1)];
    // The Worker runs as it is deployed, without what `serve` puts round its objects.
    const { LINEAGE, SOURCE } = main.durableObjects;
    const plain = {
      durableObjects: { LINEAGE, SOURCE },
      serviceBindings: { ASSETS: main.serviceBindings.ASSETS },
      unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    };
    const workers = [{ ...main, ...plain, modules, outboundService }, ...others];
    runtime = await startRuntime({ ...shared, workers });
    url = (await runtime.miniflare.unsafeGetDirectURL(config.name)).origin;
  });
  afterAll(async () => {
    await runtime?.stop();
    rmSync(data, { recursive: true, force: true, maxRetries: 5 });
  });
}

/** One request. Resolves to `{ status, body, written, logged }`. Text is sent as it is. */
export async function api(method, path, body = undefined, { key = ADMIN_KEY, headers = {} } = {}) {
  const response = await fetch(url + path, {
    method,
    headers: { authorization: `Bearer ${key}`, ...headers },
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  expect(response.status, `${method} ${path} escaped the Worker's own handling`).toBe(200);
  const { text, type, ...seen } = await response.json();
  const isPlain = type?.startsWith("text/plain");
  return { ...seen, body: isPlain ? text : text ? JSON.parse(text) : undefined };
}

export async function ok(pending) {
  const { status, body } = await pending;
  expect(status, JSON.stringify(body)).toBe(200);
  return body;
}
