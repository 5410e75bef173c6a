import { env } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { CRON_LIMITS } from "#core/limits.ts";
import { d1Schedule, phaseOf } from "#platform/schedule.ts";
import { wakeDue } from "#worker/cron/wake-due.ts";

const MINUTE = 60_000;
const START = Date.UTC(2030, 0, 1);
const schedule = d1Schedule(env);
const names = (count) => Array.from({ length: count }, (_, index) => `page-${index}`);
beforeEach(() => env.DB.exec("delete from schedule; delete from heartbeat"));

function enlistDue(count, everyMs) {
  const rows = JSON.stringify(names(count).map((name) => [name, phaseOf(name)]));
  return env.DB.prepare(
    "insert into schedule (name, phase, every_ms, due_at) select value ->> 0, value ->> 1, ?, 0 from json_each(?)",
  )
    .bind(everyMs, rows)
    .run();
}

/** One run against the real D1 list, counting its calls. `broken` sources answer nothing. */
async function run(now, broken = [], wakesPerSecond = 100) {
  const seen = { woken: [], relays: [], queries: 0, waits: [] };
  const counted = Object.fromEntries(
    Object.entries(schedule).map(([name, query]) => [
      name,
      (...input) => ++seen.queries && query(...input),
    ]),
  );
  async function relay(name, { wakes }) {
    seen.relays.push(wakes.length);
    if (broken.includes(name)) throw new Error("down");
    seen.woken.push(...wakes.filter((wake) => !broken.includes(wake.name)));
    return { failed: wakes.map((wake) => wake.name).filter((one) => broken.includes(one)) };
  }
  const waitUntil = async (time) => void seen.waits.push(time - now);
  await wakeDue({ schedule: counted, now, periodMs: MINUTE, wakesPerSecond, waitUntil, relay });
  return seen;
}
const namesIn = (...runs) => runs.flatMap(({ woken }) => woken.map(({ name }) => name)).sort();

test("a run stays inside the Free plan's limits, and the next takes the rest", async () => {
  const count = CRON_LIMITS.sourcesPerRun + 1;
  await enlistDue(count, 24 * 60 * MINUTE);
  const first = await run(START, [], 10_000);
  expect(first.queries).toBeLessThan(50);
  expect(Math.max(first.relays.length + first.queries, ...first.relays)).toBeLessThan(1000);
  expect(await schedule.status(START, MINUTE)).toMatchObject({ scheduled: count, overdue: 1 });
  expect(namesIn(first, await run(START))).toEqual(names(count).sort());
});

test("a run takes no more than it can wake within its period", async () => {
  await enlistDue(7000, 24 * 60 * MINUTE);
  const { woken, waits } = await run(START);
  expect(woken).toHaveLength(6000);
  expect(Math.max(...waits)).toBeLessThan(MINUTE);
});

test("overlapping runs wake each source once, and so does a run after many were missed", async () => {
  await enlistDue(500, 5 * MINUTE);
  expect(namesIn(...(await Promise.all([run(START), run(START)])))).toEqual(names(500).sort());
  expect(namesIn(await run(START + 600 * MINUTE))).toEqual(names(500).sort());
});

test("sources that were due together spread over their period, and over each run", async () => {
  await enlistDue(1000, 10 * MINUTE);
  const { woken, waits } = await run(START);
  expect(waits).toEqual([0, 2000, 4000, 6000, 7500, 9500]);
  expect(new Set(woken.map(({ delayMs }) => Math.floor(delayMs / 1000))).size).toBe(5);
  const runs = [];
  for (let minute = 1; minute <= 10; minute++) runs.push(await run(START + minute * MINUTE));
  expect(namesIn(...runs)).toEqual(names(1000).sort());
  expect(Math.max(...runs.map((one) => one.woken.length))).toBeLessThan(150);
});

test("a source as frequent as Cron has a turn in a run that comes early", async () => {
  await enlistDue(100, MINUTE);
  await run(START);
  expect((await run(START + MINUTE - 5000)).woken).toHaveLength(100);
});

test("a broken source costs the others nothing, and stays due", async () => {
  await enlistDue(3, 24 * 60 * MINUTE);
  expect(namesIn(await run(START, ["page-0"]))).toEqual(["page-1", "page-2"]);
  expect(namesIn(await run(START + 1))).toEqual(["page-0"]);
});

test("the heartbeat shows a dead Cron", async () => {
  expect(await schedule.status(START, MINUTE)).toMatchObject({
    alive: false,
    lastRunAt: undefined,
  });
  await run(START);
  expect(await schedule.status(START + MINUTE, MINUTE)).toMatchObject({
    alive: true,
    periodMs: MINUTE,
  });
  expect(await schedule.status(START + 4 * MINUTE, MINUTE)).toMatchObject({ alive: false });
});

test("after a run with the clock an hour ahead, sources do not wait for that hour", async () => {
  await enlistDue(2, 5 * MINUTE);
  await run(START + 60 * MINUTE);
  expect(namesIn(await run(START))).toEqual(names(2));
  expect((await schedule.status(START + 10 * MINUTE, MINUTE)).alive).toBe(false);
});
