import { SERVICE } from "#core/access.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { Settlement } from "#core/schemas/source.ts";
import type { Job } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "../context.ts";
import { isSettled, UNKNOWN_HOLDERS } from "./debts.ts";
import { deliver } from "./deliver.ts";

const RETRY_MS = 500;
const lastTry = remembered(() => ({ at: 0 }));

/**
 * Tells the holders of every change up to `change`, which by default is all so far: so a write that
 * changed nothing still waits for the ones before it. All are called at once, to keep the wait
 * within one timeout and so within the ten seconds that GitHub allows.
 */
export async function settle(
  context: SourceContext,
  change = context.state.stamp,
): Promise<Settlement> {
  const holders = context.sql.exec<{ lineage: string }>(
    "select distinct lineage from debts where stamp <= ? and until > ? and lineage != ? limit ?",
    change,
    context.tick(),
    UNKNOWN_HOLDERS,
    SOURCE_LIMITS.holdersPerStep,
  );
  await Promise.all(holders.toArray().map(({ lineage }) => deliver(context, lineage)));
  const settled = isSettled(context, change);
  if (!settled) context.wakeSoon();
  return { settled, change };
}

export const settleJob: Job<SourceContext> = {
  name: "settle",
  dueAt: (context) =>
    scalar(context, "select 1 from debts limit 1") === null ? null : lastTry(context).at + RETRY_MS,
  async run(context) {
    await settle(context);
    context.transact(SERVICE, () =>
      context.sql.exec("delete from debts where until <= ?", context.now),
    );
    lastTry(context).at = context.now;
  },
};
