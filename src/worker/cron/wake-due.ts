import type { SourceCalls } from "#core/calls/source.ts";
import { CRON_LIMITS } from "#core/limits.ts";
import type { Schedule } from "#platform/schedule.ts";
import { inPool } from "#shared/pool.ts";

type Relay = SourceCalls["relay"];

export interface CronPorts {
  schedule: Schedule;
  now: number;
  periodMs: number;
  wakesPerSecond: number;
  waitUntil(time: number): Promise<void>;
  relay(name: string, input: Parameters<Relay>[0]): Promise<ReturnType<Relay>>;
}

/**
 * One run of Cron. It calls one source of each group, which wakes the others out of its own
 * subrequests. Nothing is fetched here, and a source that could not be woken stays due.
 */
export async function wakeDue(ports: CronPorts): Promise<void> {
  const { schedule, now, periodMs } = ports;
  const { wakesPerRelay, sourcesPerRun, queriesPerRun } = CRON_LIMITS;
  const gapMs = 1000 / Math.max(1, ports.wakesPerSecond);
  const budget = Math.min(Math.ceil(periodMs / gapMs), sourcesPerRun);
  const perQuery = Math.max(Math.ceil(budget / queriesPerRun), wakesPerRelay);
  await schedule.beat(now);
  const failures: string[][] = [];
  for (let taken = 0; taken < budget; taken += perQuery) {
    const due = await schedule.claim(now, periodMs, Math.min(perQuery, budget - taken));
    const starts = Array.from(
      { length: Math.ceil(due.length / wakesPerRelay) },
      (_, group) => group * wakesPerRelay,
    );
    const missed: string[] = [];
    await inPool(starts, CRON_LIMITS.atOnce, async (start) => {
      await ports.waitUntil(now + (taken + start) * gapMs);
      missed.push(...(await wakeGroup(ports, due.slice(start, start + wakesPerRelay))));
    });
    if (missed.length > 0) failures.push(missed);
    if (due.length < perQuery) break;
  }
  // They are released last, or this same run would claim them again.
  for (const names of failures) await schedule.release(names, now);
}

/** Resolves to the names that were not woken. */
async function wakeGroup(
  { relay, periodMs }: CronPorts,
  group: Awaited<ReturnType<Schedule["claim"]>>,
) {
  const names = group.map(({ name }) => name);
  const wakes = group.map(({ name, phase, everyMs }) => ({
    name,
    delayMs: wakeDelay(phase, everyMs, periodMs),
  }));
  // A second relay is tried, so that one broken source cannot cost its whole group a turn.
  const { failed } = await relay(names[0] ?? "", { wakes })
    .catch(() => relay(names.at(-1) ?? "", { wakes }))
    .catch(() => ({ failed: names }));
  return failed;
}

/** How long after Cron's run a source checks itself, so that one run's checks are spread out too. */
function wakeDelay(phase: number, everyMs: number, periodMs: number): number {
  return phase % Math.ceil(Math.min(everyMs / 2, periodMs / 2, CRON_LIMITS.jitterMs));
}
