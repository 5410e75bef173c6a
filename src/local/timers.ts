import { waitUntil } from "cloudflare:workers";

// workerd runs its timers only when it has nothing else to do. Under requests that never let up, no
// alarm would run and no object would be dropped, and afterwards it would close connections as idle.

const PROBE_MS = 50;
const LATE_MS = 100;

/** When a timer that has yet to run was set. */
let probedAt: number | undefined;

const pause = (ms: number) =>
  scheduler.wait(ms).then(() => {
    probedAt = undefined;
  });

/** While timers are running late, holds each new request back until they have run. */
export async function letTimersRun(): Promise<void> {
  if (probedAt === undefined) {
    probedAt = Date.now();
    waitUntil(pause(PROBE_MS));
  } else if (Math.abs(Date.now() - probedAt) > PROBE_MS + LATE_MS) await pause(1);
}
