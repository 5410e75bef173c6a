import { startStillholds } from "./services.mjs";

export async function startCountingService() {
  const service = await startStillholds({
    entry: "subrequests-worker.js",
    // As under `stillholds serve`, where one process holds every object.
    settings: { STILLHOLDS_ALLOW_PRIVATE_URLS: "true", STILLHOLDS_CRON_WAKES_PER_SECOND: "40" },
  });
  return {
    ...service,
    stillholds: service.admin,
    runCron: () => service.json("GET", "/cron"),
    /** The most subrequests of each kind in one invocation, since this was last called. */
    takeCounts: () => service.json("GET", "/counts"),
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
