import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { WorkerOptions } from "miniflare";
import type { Config } from "./config.ts";

export function d1Databases({ d1_databases }: Config): Record<string, string> {
  return Object.fromEntries(d1_databases.map((one) => [one.binding, one.database_name]));
}

/** The built Worker, bound as wrangler.toml says. It comes first, and any helper workers after it. */
export function workersOf(
  config: Config,
  port: number,
  settings: Record<string, string>,
): WorkerOptions[] {
  const assets = `${config.name}-assets`;
  return [
    {
      name: config.name,
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      modulesRoot: "/",
      modules: [
        {
          type: "ESModule",
          path: "/worker.js",
          contents: readFileSync(join(config.root, "dist/worker.js"), "utf8"),
        },
      ],
      durableObjects: Object.fromEntries(
        config.durable_objects.bindings.map(({ name, class_name }) => [
          name,
          { className: class_name, useSQLite: true },
        ]),
      ),
      d1Databases: d1Databases(config),
      serviceBindings: { ASSETS: assets },
      // wrangler.toml's vars describe a deployment: its rate limit, request log and place.
      bindings: settings,
      // Users reach the Worker directly. Miniflare's own entry point, which can fire Cron, gets another port.
      unsafeDirectSockets: [{ host: "127.0.0.1", port }],
    },
    // A worker of their own, since assets on the first would put a router in front of every gate.
    {
      name: assets,
      compatibilityDate: config.compatibility_date,
      modules: true,
      script: "export default {}",
      assets: {
        directory: join(config.root, "dist/console"),
        assetConfig: { html_handling: "none" },
      },
    },
  ];
}
