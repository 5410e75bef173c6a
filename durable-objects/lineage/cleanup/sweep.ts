import { SERVICE } from "#core/access.ts";
import { SWEEP_EVERY_MS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { chainHead } from "#platform/object/outbox.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists, isFaulted, stateOf } from "../state.ts";
import { sweeps } from "./tables.ts";

export type Position = string | number;

/**
 * Looks at a bounded number of rows after a position, and drops those that were finished by `asOf`.
 * `next` is null at the end. `ripeAt` is when the first row that it kept for its age alone can go.
 */
export type SweepPart = (
  context: LineageContext,
  after: Position | null,
  asOf: number,
) => { next: Position | null; ripeAt?: number | null };

export const STEP_ROWS = 1000;
const STEPS_PER_RUN = 10;

const select = selecter(sweeps, "where name = ?");
const save = saver(sweeps);

/**
 * Walks whole tables in bounded steps, because an index on age would cost a row with each decision.
 * A lineage where nothing has happened, and nothing is waiting to age, is never woken.
 */
export function sweepJob(
  name: keyof typeof SWEEP_EVERY_MS,
  parts: SweepPart[],
): Job<LineageContext> {
  const everyMs = SWEEP_EVERY_MS[name];
  return {
    name: `sweep-${name}`,
    dueAt(context) {
      // What a faulted lineage holds may be needed to find out why.
      if (!exists(context) || isFaulted(context)) return null;
      const [pass] = select(context, name);
      if (!pass) return stateOf(context).createdAt + everyMs;
      if (pass.part !== null) return context.now;
      if (chainHead(context).seq !== pass.seq) return pass.startedAt + everyMs;
      return pass.ripeAt === null ? null : Math.max(pass.ripeAt, pass.startedAt + everyMs);
    },
    run: (context) =>
      context.transact(SERVICE, () => {
        if (!exists(context)) return;
        const [stored] = select(context, name);
        const begun = { startedAt: context.now, seq: chainHead(context).seq, ripeAt: null };
        const pass =
          stored && stored.part !== null ? stored : { ...begun, part: 0, position: null };
        let { position, ripeAt } = pass;
        let part = pass.part ?? 0;
        for (let count = 0; count < STEPS_PER_RUN; count++) {
          const step = parts[part]?.(context, position, pass.startedAt);
          if (!step) break;
          if (step.ripeAt) ripeAt = Math.min(ripeAt ?? Infinity, step.ripeAt);
          position = step.next;
          if (position === null) part++;
        }
        save(context, { ...pass, name, part: part < parts.length ? part : null, position, ripeAt });
      }),
  };
}

/**
 * Sweeps a table in the order of its key.
 *
 * @param first A value below every key.
 * @param ripeAt SQL for when a row can go, or for null to keep it.
 */
export function byAge(table: string, key: string, first: Position, ripeAt: string): SweepPart {
  const look = `select max(position) as last, count(*) as rows, min(iif(ripe > ?2, ripe, null)) as waiting
    from (select ${key} as position, ${ripeAt} as ripe from ${table} where ${key} > ?1 order by ${key} limit ${STEP_ROWS})`;
  const drop = `delete from ${table} where ${key} > ? and ${key} <= ? and (${ripeAt}) <= ?`;
  return (context, after, asOf) => {
    const { last, rows, waiting } = context.sql
      .exec<{ last: Position | null; rows: number; waiting: number | null }>(
        look,
        after ?? first,
        asOf,
      )
      .one();
    context.sql.exec(drop, after ?? first, last, asOf);
    return { next: rows === STEP_ROWS ? last : null, ripeAt: waiting };
  };
}
