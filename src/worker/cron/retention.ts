import {
  boundDatabases,
  type Databases,
  FIRST_DATABASE,
  withDatabase,
} from "#platform/databases.ts";
import { type Env, numberSetting } from "#platform/env.ts";

const DAY_MS = 86_400_000;
/** For each database. */
const STEPS_PER_RUN = 3;
/** Out of the 50 that the Free plan gives all of Cron's work. */
const QUERIES_PER_RUN = 35;

/** How many days of history are kept. 0 keeps it all. */
export function historyDays(env: Env): number {
  return numberSetting(env, "STILLHOLDS_HISTORY_DAYS", 0);
}

/**
 * Drops events that are older than history is kept, as many as one run of Cron can afford. The
 * databases take turns, from a random one on, so that none is always left for the next run.
 */
export async function retainHistory(env: Env, now: number = Date.now()): Promise<void> {
  const days = historyDays(env);
  if (days === 0) return;
  const bound = boundDatabases(env);
  const start = Math.floor(Math.random() * bound.length);
  const turns = [...bound.slice(start), ...bound.slice(0, start)].map((number) => ({
    number,
    step: 1,
  }));
  const failures: unknown[] = [];
  const stepQueries = 1 + STATEMENTS.length;
  let queries = 0;
  for (const { number, step } of turns) {
    if (queries + stepQueries > QUERIES_PER_RUN) break;
    try {
      const passed = await trimHistory(env, now - days * DAY_MS, number);
      queries += passed > 0 ? stepQueries : 1;
      if (passed >= STEP_EVENTS && step < STEPS_PER_RUN) turns.push({ number, step: step + 1 });
    } catch (error) {
      queries += stepQueries;
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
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
     select old.id from events e
     cross join json_each(case e.type when 'artifacts.dropped' then e.body end, '$.data.revisions') dropped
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
 * Drops one step's worth of one database's events from before a time. Runs may overlap.
 *
 * @returns How many events it went through.
 */
export function trimHistory(
  env: Databases,
  before: number,
  database: number = FIRST_DATABASE,
): Promise<number> {
  return withDatabase(env, database, async ({ $client: d1 }) => {
    const range = await d1
      .prepare(NEXT_RANGE)
      .bind(before, STEP_EVENTS)
      .first<{ after: number; upTo: number }>();
    if (!range || range.upTo <= range.after) return 0;
    const { after, upTo } = range;
    await d1.batch(STATEMENTS.map((text) => d1.prepare(text).bind(after, upTo)));
    return upTo - after;
  });
}
