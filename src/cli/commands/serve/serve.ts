import { EXIT, UsageError } from "../../io/errors.ts";
import { openDataFolder, storedAdminKey } from "./data-folder.ts";
import { startService, untilStopped } from "./service.ts";

export interface ServeOptions {
  port: number;
  data: string;
  allowPrivateUrls?: boolean;
  cronEvery: number;
  requestsPerMinute?: string;
  logRequests?: boolean;
}

/** Node's timers overflow beyond 24 days. */
const LONGEST_CRON_MS = 86_400_000;
/** The first three configure clients. Local workerd has no jurisdictions, and fails on one. */
const WITHHELD_VARIABLES = [
  "STILLHOLDS_URL",
  "STILLHOLDS_KEY",
  "STILLHOLDS_LINEAGE",
  "STILLHOLDS_JURISDICTION",
];

export async function serve(options: ServeOptions): Promise<void> {
  if (options.cronEvery > LONGEST_CRON_MS) throw new UsageError("--cron-every must be 1d or less.");
  const data = openDataFolder(options.data);
  const given = process.env.STILLHOLDS_ADMIN_KEY?.trim();
  const admin = given ? { key: given, path: undefined } : storedAdminKey(data);
  const settings = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("STILLHOLDS_") && !WITHHELD_VARIABLES.includes(name) && value
      ? [[name, value]]
      : [],
  );
  const service = await startService({
    port: options.port,
    data,
    adminKey: admin.key,
    allowPrivateUrls:
      options.allowPrivateUrls ?? process.env.STILLHOLDS_ALLOW_PRIVATE_URLS === "true",
    cronEveryMs: options.cronEvery,
    settings: {
      ...Object.fromEntries(settings),
      ...(options.requestsPerMinute && {
        STILLHOLDS_REQUESTS_PER_MINUTE: options.requestsPerMinute,
      }),
      ...(options.logRequests && { STILLHOLDS_LOG_REQUESTS: "true" }),
    },
  });
  const stopped = untilStopped(service);
  console.log(
    [
      `Stillholds is listening on ${service.url}`,
      `  data       ${data}`,
      `  admin key  ${admin.path ? `in ${admin.path}` : "from STILLHOLDS_ADMIN_KEY"}`,
    ].join("\n"),
  );
  const asked = await stopped;
  await service.stop();
  if (asked) return;
  console.error(
    "stillholds: workerd ended unexpectedly. All that was acknowledged is kept: start it again.",
  );
  process.exitCode = EXIT.failed;
}
