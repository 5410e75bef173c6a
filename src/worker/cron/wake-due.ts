import type { SourceCalls } from "../../core/calls/source.ts";
import { CRON_LIMITS, wakeDelay } from "../../core/source/schedule.ts";
import { inPool } from "../../platform/pool.ts";
import type { Schedule } from "../../platform/schedule.ts";

type Relay = SourceCalls["relay"];

export interface CronPorts {
  schedule: Schedule;
  now: number;
  periodMs: number;
  relay(name: string, input: Parameters<Relay>[0]): Promise<ReturnType<Relay>>;
}

/**
 * One run of Cron. It calls one source of each group, which wakes the others out of its own
 * subrequests. Nothing is fetched here, and a source that could not be woken stays due.
 */
export async function wakeDue({ schedule, now, periodMs, relay }: CronPorts): Promise<void> {
  await schedule.beat(now);
  const failures: string[][] = [];
  for (let query = 0; query < CRON_LIMITS.queriesPerRun; query++) {
    const due = await schedule.claim(now, periodMs);
    const size = CRON_LIMITS.wakesPerRelay;
    const groups = Array.from({ length: Math.ceil(due.length / size) }, (_, index) =>
      due.slice(index * size, (index + 1) * size).map(({ name, phase, everyMs }) => ({
        name,
        delayMs: wakeDelay(phase, everyMs, periodMs),
      })),
    );
    const missed: string[] = [];
    await inPool(groups, CRON_LIMITS.atOnce, async (wakes) => {
      const names = wakes.map(({ name }) => name);
      // A second relay is tried, so that one broken source cannot cost its whole group a turn.
      const { failed } = await relay(names[0] ?? "", { wakes })
        .catch(() => relay(names.at(-1) ?? "", { wakes }))
        .catch(() => ({ failed: names }));
      missed.push(...failed);
    });
    if (missed.length > 0) failures.push(missed);
    if (due.length < CRON_LIMITS.sourcesPerQuery) break;
  }
  // Only now, or this same run would claim them again.
  for (const names of failures) await schedule.release(names, now);
}
