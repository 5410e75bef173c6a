import { UsageError } from "../../io/errors.ts";
import { loadConfig } from "./config.ts";
import { withHistoryDatabases } from "./history-databases.ts";
import { lockDataFolder } from "./lock.ts";
import { migrateD1 } from "./migrate-d1.ts";
import { prepareObjectFolders } from "./object-folders.ts";
import { startRuntime } from "./runtime.ts";
import { type Provenance, witnessFolder } from "./witness.ts";
import { PUBLIC, workersOf } from "./worker-options.ts";

/** Here all sources share one process with the gates. */
const LOCAL_WAKES_PER_SECOND = "40";

export interface ServiceOptions {
  /** An IP address. Left out, it is 127.0.0.1. */
  host?: string | undefined;
  /** 0 takes any free port. */
  port: number;
  /** An existing folder, by its real path. */
  data: string;
  /** What the user says of the folder. One that is `temporary` needs no witness. */
  provenance: Provenance | "temporary" | undefined;
  adminKey: string;
  allowPrivateUrls: boolean;
  cronEveryMs: number;
  /** Left out, it is as many as the folder has. */
  historyDatabases?: number | undefined;
  /** Further `STILLHOLDS_*` settings for the Worker. */
  settings?: Record<string, string>;
}

export interface Service {
  url: string;
  /** Resolves if workerd ends without being asked to. */
  died: Promise<void>;
  stop(): Promise<void>;
}

/** Runs the built Worker, its objects, D1 and Cron on local workerd. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { port, data, provenance, cronEveryMs } = options;
  const unlock = await lockDataFolder(data);
  try {
    const config = withHistoryDatabases(loadConfig(), data, options.historyDatabases);
    const witness = provenance === "temporary" ? undefined : witnessFolder(data, provenance);
    const shared = { host: "127.0.0.1", cf: false, logRequests: false, defaultPersistRoot: data };
    await migrateD1(config, data, shared);
    witness?.mark(true);
    prepareObjectFolders(config, data);
    const workers = workersOf(config, options, {
      STILLHOLDS_CRON_WAKES_PER_SECOND: LOCAL_WAKES_PER_SECOND,
      ...options.settings,
      STILLHOLDS_ADMIN_KEY: options.adminKey,
      STILLHOLDS_ALLOW_PRIVATE_URLS: String(options.allowPrivateUrls),
      STILLHOLDS_COMPARE_ON_LOAD: "true",
      ...(witness?.restoreId && { STILLHOLDS_RESTORE_ID: witness.restoreId }),
      STILLHOLDS_CRON_PERIOD_MS: String(cronEveryMs),
    });
    const runtime = await startRuntime({ ...shared, unsafeTriggerHandlers: true, workers });
    const trigger = `http://localhost/cdn-cgi/handler/scheduled?${new URLSearchParams({ cron: config.triggers.crons[0] ?? "" })}`;
    // Cron never fires by itself on local workerd. A run that fails has logged why, and the next makes up for it.
    const fireCron = () =>
      runtime.miniflare
        .dispatchFetch(trigger)
        .then((response) => response.text())
        .catch(() => {});
    await runtime.miniflare
      .dispatchFetch("http://localhost/alarms")
      .then((response) => response.text());
    const timer = setInterval(fireCron, cronEveryMs);
    void fireCron();
    return {
      url: (await runtime.miniflare.unsafeGetDirectURL(config.name, PUBLIC)).origin,
      died: runtime.died,
      async stop() {
        clearInterval(timer);
        await runtime.stop();
        witness?.mark(false);
        unlock();
      },
    };
  } catch (error) {
    unlock();
    if (!/address already in use/i.test(String(error))) throw error;
    throw new UsageError(
      `Port ${port} is in use. Stop what listens there, or pass another --port.`,
    );
  }
}

/** Waits for Ctrl-C, a signal to end, or workerd's death. Resolves to whether the end was asked for. */
export function untilStopped(service: Service): Promise<boolean> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      // Miniflare's own handlers would exit at once, without waiting for workerd.
      process.removeAllListeners(signal).on(signal, () => resolve(true));
    }
    // Ctrl-C reaches workerd too, and its end may be heard of first.
    void service.died.then(() => setTimeout(resolve, 100, false));
  });
}
