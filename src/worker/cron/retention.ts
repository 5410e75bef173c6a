import { type Databases, withEachHistory } from "#platform/databases.ts";
import { type Env, numberSetting } from "#platform/env.ts";

const DAY_MS = 86_400_000;
/** Each is five queries, out of the 50 that the Free plan gives all of Cron's work. */
const STEPS_PER_RUN = 3;

/** How many days of history are kept. 0 keeps it all. */
export function historyDays(env: Env): number {
  return numberSetting(env, "STILLHOLDS_HISTORY_DAYS", 0);
}

/** Drops events that are older than history is kept, as many as one run of Cron can afford. */
export async function retainHistory(env: Env, now: number = Date.now()): Promise<void> {
  const days = historyDays(env);
  if (days === 0) return;
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    if (!(await trimHistory(env, now - days * DAY_MS))) return;
  }
}

const STEP_EVENTS = 10_000;

/** Ids rise with time. The newest row always stays, or SQLite would give its id out again. */
const NEXT_RANGE = `
  with start(id) as (select coalesce(max(passed), 0) from retention)
  select id as after, coalesce(
    (select id from events where id > start.id and (at >= ?1 or id > start.id + ?2) order by id limit 1),
    (select max(id) from events), 0
  ) - 1 as upTo from start`;

const IN_RANGE = "e.id > ?1 and e.id <= ?2";

/**
 * A decision of today may rest on a revision of last year. So a publication outlasts its place in
 * the chain, until the event that tells of the revision's end is itself too old.
 */
const STATEMENTS = [
  `insert into checkpoints select stream, max(seq), hash from events e where ${IN_RANGE} group by +stream
   on conflict do update set seq = excluded.seq, hash = excluded.hash where excluded.seq > seq`,
  `delete from events where id in (
     select old.id from events e cross join json_each(e.body, '$.data.revisions') dropped
     cross join events old on old.subject = dropped.value ->> 'closureDigest'
     where ${IN_RANGE} and e.type = 'artifacts.dropped' and +old.stream = e.stream and +old.seq < e.seq
     union all
     select old.id from events e cross join events old on old.stream = e.stream and old.seq < e.seq
     where ${IN_RANGE} and e.type = 'lineage.deleted' and not exists (
       select 1 from events restored where restored.subject = e.stream and +restored.seq > e.seq
     )
   )`,
  `delete from events as e where ${IN_RANGE} and type != 'artifact.published'`,
  "insert into retention values (1, max(?1, ?2)) on conflict do update set passed = max(passed, ?2)",
];

/**
 * Drops one step's worth of the events from before a time. Runs may overlap.
 *
 * @returns Whether a step was full, so that more may be left to drop.
 */
export async function trimHistory(env: Databases, before: number): Promise<boolean> {
  const full = await withEachHistory(env, async ({ $client: d1 }) => {
    const range = await d1
      .prepare(NEXT_RANGE)
      .bind(before, STEP_EVENTS)
      .first<{ after: number; upTo: number }>();
    if (!range || range.upTo <= range.after) return false;
    const { after, upTo } = range;
    await d1.batch(STATEMENTS.map((text) => d1.prepare(text).bind(after, upTo)));
    return upTo - after >= STEP_EVENTS;
  });
  return full.includes(true);
}
