import { SERVICE } from "#core/access.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { Settlement } from "#core/schemas/source.ts";
import type { Job } from "#platform/object/host.ts";
import { remembered } from "#platform/object/remembered.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "../context.ts";
import { deliver } from "./deliver.ts";
import { honouredUntil } from "./hold.ts";

const RETRY_MS = 500;
/** The name under which a restored store waits for the holders that it has forgotten. */
const UNKNOWN_HOLDERS = "";
const lastTry = remembered(() => ({ at: 0 }));

// A change is settled once each lineage that held the fact has confirmed it, or its hold has run
// out. Until then the lineage has a row in `unconfirmed`, whose name in SQL is `debts`.

/**
 * Notes which holders must confirm a change to one key, or to all. They are found by the end of
 * their holds, so idle subscribers cost nothing here.
 */
export function awaitHolders(context: SourceContext, stamp: number, key?: string): void {
  const [ofKey, bound] = key === undefined ? ["true", []] : ["key = ?", [key]];
  const { rowsWritten } = context.sql.exec(
    `insert or ignore into debts (lineage, stamp, until)
     select lineage, ?, hold_until from subscribers s indexed by subscribers_hold
     where hold_until > ? and exists (select 1 from subscriptions where lineage = s.lineage and ${ofKey})`,
    stamp,
    context.now,
    ...bound,
  );
  if (rowsWritten > 0) context.settleTimer.start(stamp, context.now);
}

/** Forgotten holders cannot be told, so nothing settles until the longest possible hold has run out. */
export function awaitForgottenHolders(context: SourceContext): void {
  const until = honouredUntil(context.now, SOURCE_LIMITS.holdMs);
  context.sql.exec("insert or replace into debts values (?, 0, ?)", UNKNOWN_HOLDERS, until);
}

function isSettled(context: SourceContext, stamp: number): boolean {
  const query = "select 1 from debts where stamp <= ? and until > ? limit 1";
  return scalar(context, query, stamp, context.tick()) === null;
}

/** The stamp of the earliest change that is not settled. */
function firstUnsettled(context: SourceContext): number | null {
  return scalar(context, "select min(stamp) from debts where until > ?", context.now);
}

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
  const hasTimes = context.settleTimer.stop(firstUnsettled(context) ?? Infinity, context.now);
  if (!settled || hasTimes) context.wakeSoon();
  return { settled, change };
}

export const awaitsHolders = (context: SourceContext): boolean =>
  scalar(context, "select 1 from debts limit 1") !== null;

export const settleJob: Job<SourceContext> = {
  name: "settle",
  dueAt: (context) => (awaitsHolders(context) ? lastTry(context).at + RETRY_MS : null),
  async run(context) {
    await settle(context);
    context.transact(SERVICE, () =>
      context.sql.exec("delete from debts where until <= ?", context.now),
    );
    lastTry(context).at = context.now;
  },
};

/** It does not try again, since a write whose answer was lost would then count twice. */
export const settleTimesJob: Job<SourceContext> = {
  name: "settle times",
  dueAt: (context) => context.settleTimer.reportAt,
  async run({ ports, settleTimer }) {
    const timesMs = settleTimer.take();
    await ports.addSettleTimes?.(timesMs);
  },
};
