import { count, eq, inArray, lte, sql } from "drizzle-orm";
import { sha256Hex } from "#core/digest.ts";
import type { CronStatus } from "#core/schemas/source.ts";
import { optionalTimestamp } from "#core/time.ts";
import { type Databases, withFirstDatabase } from "./databases.ts";
import { heartbeat, schedule } from "./tables/schedule.ts";

/** The list that Cron works from. D1 in production. */
export interface Schedule {
  /** Lists a source, or takes it off the list if it has no period. */
  enlist(name: string, everyMs: number | undefined, now: number): Promise<void>;
  /** Takes due sources and moves them on in one step, so that overlapping runs share them out. */
  claim(
    now: number,
    periodMs: number,
    most: number,
  ): Promise<{ name: string; everyMs: number; phase: number }[]>;
  /** Makes sources that could not be woken due again. */
  release(names: string[], now: number): Promise<void>;
  beat(now: number): Promise<void>;
  status(now: number, periodMs: number): Promise<CronStatus>;
}

/** How much later than one run of Cron an overlapping run may have begun. */
const OVERLAP_MS = 30_000;

/** A number that is fixed for a name and evenly spread over names. */
export const phaseOf = (name: string): number => Number.parseInt(sha256Hex(name).slice(0, 10), 16);

/** The next of a source's own moments, so that sources made together are not checked together. */
function nextSlot(phase: number, everyMs: number, now: number): number {
  return now + everyMs - ((now + phase) % everyMs);
}

export function d1Schedule(env: Databases): Schedule {
  const { name, everyMs, phase, dueAt } = schedule;
  return {
    enlist: (source, every, now) =>
      withFirstDatabase(env, async (db) => {
        if (every === undefined) return void (await db.delete(schedule).where(eq(name, source)));
        const own = phaseOf(source);
        const set = { everyMs: every, dueAt: nextSlot(own, every, now) };
        await db
          .insert(schedule)
          .values({ name: source, phase: own, ...set })
          .onConflictDoUpdate({ target: name, set, setWhere: sql`${everyMs} != ${every}` });
      }),

    claim: (now, periodMs, most) =>
      withFirstDatabase(env, (db) => {
        const due = db.select({ name }).from(schedule).where(lte(dueAt, now));
        // A source as frequent as Cron would lose a turn whenever a run came a little early.
        const next = sql`case when ${everyMs} <= ${periodMs} then ${now + Math.ceil(periodMs / 4)}
          else ${now} + ${everyMs} - (${now} + ${phase}) % ${everyMs} end`;
        return db
          .update(schedule)
          .set({ dueAt: next })
          .where(inArray(name, due.orderBy(dueAt).limit(most)))
          .returning({ name, everyMs, phase });
      }),

    release: (names, now) =>
      withFirstDatabase(env, async (db) => {
        const listed = sql`${name} in (select value from json_each(${JSON.stringify(names)}))`;
        await db.update(schedule).set({ dueAt: now }).where(listed);
      }),

    beat: (at) =>
      withFirstDatabase(env, async (db) => {
        const [last] = await db.select().from(heartbeat);
        const wentBack = last !== undefined && last.at - at > OVERLAP_MS;
        // The clock went back, and every source would wait until it had caught up.
        if (wentBack) await db.update(schedule).set({ dueAt: at });
        const set = { at: wentBack ? at : sql`max(${heartbeat.at}, ${at})` };
        await db
          .insert(heartbeat)
          .values({ id: 1, at })
          .onConflictDoUpdate({ target: heartbeat.id, set });
      }),

    status: (now, periodMs) =>
      withFirstDatabase(env, async (db) => {
        const overdue = count(sql`case when ${dueAt} < ${now - 2 * periodMs} then 1 end`);
        const [[last], [counts = { scheduled: 0, overdue: 0 }]] = await db.batch([
          db.select().from(heartbeat),
          db
            .select({ scheduled: count().as("scheduled"), overdue: overdue.as("overdue") })
            .from(schedule),
        ]);
        const alive = last !== undefined && now - last.at <= 3 * periodMs;
        return { periodMs, lastRunAt: optionalTimestamp(last?.at), alive, ...counts };
      }),
  };
}
