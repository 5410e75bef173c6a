import { type Command, InvalidArgumentError, Option } from "commander";
import { IDLE_EXPIRY_MS } from "#core/limits.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { parseDuration } from "../../io/options.ts";
import { print, tell } from "../../io/output.ts";
import { hasBeenServed, openDataFolder, storedAdminKey } from "./data-folder.ts";
import { parseDatabaseCount } from "./history-databases.ts";
import { DEFAULT_HOST, exposureWarnings, parseHost, requireOwnAddress } from "./host.ts";

interface ServeOptions {
  host?: string;
  port: number;
  data: string;
  existing?: boolean;
  allowPrivateUrls?: boolean;
  cronEvery: number;
  historyDatabases?: number;
  requestsPerMinute?: string;
  expireAfterIdle?: number;
  logRequests?: boolean;
  moved?: boolean;
  restored?: boolean;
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

export function serveCommand(command: Command): void {
  command
    .description("Run the service on this machine")
    .option("--host <address>", `IP address to listen on (default: ${DEFAULT_HOST})`, parseHost)
    .option("--port <port>", "port to listen on, or 0 for any free one", parsePort, 8787)
    .option("--data <folder>", "where everything is kept", ".stillholds-data")
    .option("--existing", "refuse to start a new, empty service")
    .option("--allow-private-urls", "let it call loopback and private addresses")
    .addOption(
      new Option("--cron-every <period>", "how often Cron runs")
        .argParser(parseDuration)
        .default(60_000, "1m"),
    )
    .option("--requests-per-minute <n>", "limit each key (default: no limit)", parseRate)
    .option(
      "--history-databases <n>",
      "spread history over this many databases (default: as before, or 1)",
      parseDatabaseCount,
    )
    .option(
      "--expire-after-idle <duration>",
      "delete a lineage once unused for this long, unless it has its own setting",
      parseIdleLimit,
    )
    .option("--log-requests", "log a JSON line for each request")
    .option("--moved", "go on from a folder that was moved, and is the newest there is")
    .addOption(
      new Option("--restored", "go on from an older copy, with every lineage faulted").conflicts(
        "moved",
      ),
    )
    .action(serve);
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Write a number from 0 to 65535.");
}

function parseRate(text: string): string {
  if (/^\d{1,9}$/.test(text)) return text;
  throw new InvalidArgumentError("Write a whole number, or 0 for no limit.");
}

function parseIdleLimit(text: string): number {
  if (text === "never") return 0;
  const ms = parseDuration(text);
  if (ms >= IDLE_EXPIRY_MS.least && ms <= IDLE_EXPIRY_MS.most) return ms;
  throw new InvalidArgumentError("Write a time from 1s to 3650d, or never.");
}

async function serve(options: ServeOptions): Promise<void> {
  if (options.cronEvery > LONGEST_CRON_MS) throw new UsageError("--cron-every must be 1d or less.");
  if (options.host) await requireOwnAddress(options.host);
  if (options.existing && !hasBeenServed(options.data)) {
    throw new UsageError(
      `${options.data} holds no service's data. Run this where serve ran before, or name its folder with --data.`,
    );
  }
  const data = openDataFolder(options.data);
  const given = process.env.STILLHOLDS_ADMIN_KEY?.trim();
  const admin = given ? { key: given, path: undefined } : storedAdminKey(data);
  const settings = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("STILLHOLDS_") && !WITHHELD_VARIABLES.includes(name) && value
      ? [[name, value]]
      : [],
  );
  const { startService, untilStopped } = await import("./service.ts");
  const service = await startService({
    host: options.host,
    port: options.port,
    data,
    provenance: options.restored ? "restored" : options.moved ? "moved" : undefined,
    adminKey: admin.key,
    allowPrivateUrls:
      options.allowPrivateUrls ?? process.env.STILLHOLDS_ALLOW_PRIVATE_URLS === "true",
    cronEveryMs: options.cronEvery,
    historyDatabases: options.historyDatabases,
    settings: {
      ...Object.fromEntries(settings),
      ...(options.requestsPerMinute && {
        STILLHOLDS_REQUESTS_PER_MINUTE: options.requestsPerMinute,
      }),
      ...(options.expireAfterIdle !== undefined && {
        STILLHOLDS_EXPIRE_AFTER_IDLE_MS: String(options.expireAfterIdle),
      }),
      ...(options.logRequests && { STILLHOLDS_LOG_REQUESTS: "true" }),
    },
  });
  const stopped = untilStopped(service);
  print([
    `Stillholds is listening on ${service.url}`,
    `  data       ${data}`,
    `  admin key  ${admin.path ? `in ${admin.path}` : "from STILLHOLDS_ADMIN_KEY"}`,
  ]);
  const isLimited =
    Number(options.requestsPerMinute ?? process.env.STILLHOLDS_REQUESTS_PER_MINUTE) > 0;
  for (const warning of exposureWarnings(options.host ?? DEFAULT_HOST, admin.key, isLimited))
    tell(`stillholds: ${warning}`);
  if (options.restored)
    tell(
      "stillholds: every lineage denies until it is recovered. Run `stillholds doctor` for the list.",
    );
  const asked = await stopped;
  await service.stop();
  if (asked) return;
  tell(
    "stillholds: workerd ended unexpectedly. All that was acknowledged is kept: start it again.",
  );
  process.exitCode = EXIT.failed;
}
