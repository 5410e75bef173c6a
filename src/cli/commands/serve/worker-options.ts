import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { WorkerOptions } from "miniflare";
import type { Config } from "./config.ts";
import { DEFAULT_HOST, publicNetwork } from "./host.ts";
import { ALARMS_CLASS, folderOf } from "./object-folders.ts";

/** The export that the service's port leads to. */
export const PUBLIC = "Public";

/** Chooses the exports of src/local/index.ts. A class's name is also that of its folder. */
const MAIN = `export { Operator as default, ${PUBLIC}, ${ALARMS_CLASS}, LocalLineage as Lineage, LocalSource as Source } from "./worker.js";`;

interface Placement {
  data: string;
  host?: string | undefined;
  port: number;
  allowPrivateUrls: boolean;
}

export function d1Databases({ d1_databases }: Config): Record<string, string> {
  return Object.fromEntries(d1_databases.map((one) => [one.binding, one.database_name]));
}

/** The built Worker, bound as wrangler.toml says. It comes first, and any helper workers after it. */
export function workersOf(
  config: Config,
  { data, host, port, allowPrivateUrls }: Placement,
  settings: Record<string, string>,
): WorkerOptions[] {
  const assets = `${config.name}-assets`;
  const { bindings } = config.durable_objects;
  const classes = [
    ...bindings.flatMap(({ name, class_name }) => [
      [name, class_name],
      [`HOUSED_${name}`, class_name],
    ]),
    ["ALARMS", ALARMS_CLASS],
  ];
  const folders = bindings.map(({ name, class_name }) => [
    `${name}_FILES`,
    { disk: { path: folderOf(config, data, class_name), writable: true } },
  ]);
  return [
    {
      name: config.name,
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      modulesRoot: "/",
      modules: [
        { type: "ESModule", path: "/main.js", contents: MAIN },
        {
          type: "ESModule",
          path: "/worker.js",
          contents: readFileSync(join(config.root, "dist/worker.js"), "utf8"),
        },
      ],
      durableObjects: Object.fromEntries(
        classes.map(([name, className]) => [name, { className, useSQLite: true }]),
      ),
      d1Databases: d1Databases(config),
      serviceBindings: { ASSETS: assets, ...Object.fromEntries(folders) },
      // With --host, others than the operator may choose what it calls.
      ...(host && !allowPrivateUrls && { outboundService: { network: publicNetwork() } }),
      // wrangler.toml's vars describe a deployment: its rate limit, request log and place.
      bindings: settings,
      // Users reach the Worker directly. Miniflare's own entry point, which can fire Cron, gets another port.
      unsafeDirectSockets: [{ host: host ?? DEFAULT_HOST, port, entrypoint: PUBLIC }],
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
