import { eq } from "drizzle-orm";
import { SERVICE } from "#core/access.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { CRON_LIMITS } from "#core/source/schedule.ts";
import type { Job } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import { inPool } from "#shared/pool.ts";
import type { SourceContext } from "./context.ts";
import { deliver } from "./holds/deliver.ts";
import { sweeps } from "./tables.ts";

const FIRST_RETRY_MS = 1000;
/** Each lineage that is told writes to D1, which has one thread for the whole service. */
const REST = { leastMs: 500, perBusyMs: 4, mostMs: 30_000 };
const rest = remembered(() => ({ until: 0 }));
const selectDue = selecter(sweeps, "where due_at <= ? order by due_at limit 1");
const selectSweep = selecter(sweeps, "where key = ?");

/** Tells idle subscribers, a batch to each run of the alarm. No decision waits for this. */
export const sweepJob: Job<SourceContext> = {
  name: "sweep",
  dueAt(context) {
    const due = scalar(context, "select min(due_at) from sweeps");
    return due === null ? null : Math.max(due, rest(context).until);
  },
  async run(context) {
    const began = context.now;
    for (let left: number = SOURCE_LIMITS.idlePerStep; left > 0; ) {
      const [sweep] = selectDue(context, context.tick());
      if (!sweep) return;
      left -= Math.max(1, await step(context, sweep, left));
    }
    // A slow step means a busy service, which has decisions to make first.
    const restMs = Math.max(REST.leastMs, (context.now - began) * REST.perBusyMs);
    rest(context).until = context.now + Math.min(restMs, REST.mostMs);
  },
};

async function step(context: SourceContext, sweep: typeof sweeps.$inferSelect, most: number) {
  const { key, cursor, stamp } = sweep;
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
    const [{ again, round } = sweep] = selectSweep(context, key);
    const row = eq(sweeps.key, key);
    const set = (next: Partial<typeof sweep>) =>
      context.db.update(sweeps).set(next).where(row).run();
    const last = batch[most - 1]?.lineage;
    if (last !== undefined) {
      set({ cursor: last, again: again || failed, dueAt: context.now });
    } else if ((again || failed) && round < SOURCE_LIMITS.sweepRounds) {
      const dueAt = context.now + FIRST_RETRY_MS * 2 ** round;
      set({ cursor: "", again: false, round: round + 1, dueAt });
    } else {
      context.db.delete(sweeps).where(row).run();
    }
  });
  return batch.length;
}
