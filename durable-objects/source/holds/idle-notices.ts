import { eq } from "drizzle-orm";
import { SERVICE } from "#core/access.ts";
import { CRON_LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import { backoffMs } from "#shared/backoff.ts";
import { inPool } from "#shared/pool.ts";
import type { SourceContext } from "../context.ts";
import { idleNotices } from "../tables.ts";
import { deliver } from "./deliver.ts";

const FIRST_RETRY_MS = 1000;
/** Leaves the holders time to be told first, so that idle subscribers never compete with them. */
const START_DELAY_MS = 500;
/** Each lineage that is told writes to D1, which has one thread for the whole service. */
const REST = { leastMs: 500, perBusyMs: 4, mostMs: 30_000 };
const rest = remembered(() => ({ until: 0 }));
const selectDue = selecter(idleNotices, "where due_at <= ? order by due_at limit 1");
const selectNotice = selecter(idleNotices, "where key = ?");

// A subscriber with no hold asks the source before it decides anything, so no change waits for it.
// It is told in the background, by a row in `idleNotices`, whose name in SQL is `sweeps`.

/** Has the idle subscribers of one key, or of all, told of a change. */
export function queueIdleNotices(context: SourceContext, stamp: number, key?: string): void {
  const [ofKey, bound] = key === undefined ? ["true", []] : ["key = ?", [key]];
  // A pass that is under way goes on, or a busy key would never reach its last subscribers.
  context.sql.exec(
    `insert into sweeps (key, stamp, cursor, again, round, due_at)
     select key, ?, '', 0, 0, ? from facts
     where ${ofKey} and exists (select 1 from subscriptions where key = facts.key)
     on conflict do update set stamp = excluded.stamp, again = 1, round = 0, due_at = min(due_at, excluded.due_at)`,
    stamp,
    context.now + START_DELAY_MS,
    ...bound,
  );
}

/** Tells idle subscribers, a batch to each run of the alarm. No decision waits for this. */
export const idleNoticeJob: Job<SourceContext> = {
  name: "idle-notices",
  dueAt(context) {
    const due = scalar(context, "select min(due_at) from sweeps");
    return due === null ? null : Math.max(due, rest(context).until);
  },
  async run(context) {
    const began = context.now;
    for (let left: number = SOURCE_LIMITS.idlePerStep; left > 0; ) {
      const [notice] = selectDue(context, context.tick());
      if (!notice) return;
      left -= Math.max(1, await step(context, notice, left));
    }
    // A slow step means a busy service, which has decisions to make first.
    const restMs = Math.max(REST.leastMs, (context.now - began) * REST.perBusyMs);
    rest(context).until = context.now + Math.min(restMs, REST.mostMs);
  },
};

async function step(context: SourceContext, notice: typeof idleNotices.$inferSelect, most: number) {
  const { key, cursor, stamp } = notice;
  const batch = context.sql
    .exec<{ lineage: string }>(
      `select s.lineage from subscriptions s cross join subscribers b on b.lineage = s.lineage
       where s.key = ? and s.lineage > ? and b.told < ? order by s.lineage limit ?`,
      key,
      cursor,
      stamp,
      most,
    )
    .toArray();
  let failed = false;
  await inPool(batch, CRON_LIMITS.atOnce, async ({ lineage }) => {
    if (!(await deliver(context, lineage))) failed = true;
  });
  context.transact(SERVICE, () => {
    const [{ again, round } = notice] = selectNotice(context, key);
    const row = eq(idleNotices.key, key);
    const set = (next: Partial<typeof notice>) =>
      context.db.update(idleNotices).set(next).where(row).run();
    const last = batch[most - 1]?.lineage;
    if (last !== undefined) {
      set({ cursor: last, again: again || failed, dueAt: context.now });
    } else if ((again || failed) && round < SOURCE_LIMITS.idleNoticeRounds) {
      const dueAt = context.now + backoffMs(round, FIRST_RETRY_MS);
      set({ cursor: "", again: false, round: round + 1, dueAt });
    } else {
      context.db.delete(idleNotices).where(row).run();
    }
  });
  return batch.length;
}
