import { SERVICE } from "#core/access.ts";
import { KEPT_MS, SWEEP_EVERY_MS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { chainHead } from "#platform/object/outbox.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists, isFaulted, stateOf } from "../state.ts";
import { idleLimitOf } from "./idle-limit.ts";
import { sweeps } from "./tables.ts";

export type Position = string | number;

/**
 * Looks at a bounded number of rows after a position, and drops those that were finished by `asOf`.
 * `next` is null at the end. `dropAt` is when the first row that it kept for its age alone can go.
 */
export type SweepPart = (
  context: LineageContext,
  after: Position | null,
  asOf: number,
) => { next: Position | null; dropAt?: number | null };

export const STEP_ROWS = 1000;
const STEPS_PER_RUN = 10;

const select = selecter(sweeps, "where name = ?");
const save = saver(sweeps);

/**
 * A sweep drops old rows. It walks whole tables in bounded steps, because an index on age would cost
 * one more row written with each decision.
 * A lineage is not woken for it unless something has happened, or a kept row has become old enough.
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
      // Sweeping a small store would cost more rows than its expiry does.
      if (context.sql.isSmall && (idleLimitOf(context) ?? Infinity) <= KEPT_MS.eventId) return null;
      const [pass] = select(context, name);
      if (!pass) return stateOf(context).createdAt + everyMs;
      if (pass.part !== null) return context.now;
      if (chainHead(context).seq !== pass.seq) return pass.startedAt + everyMs;
      return pass.dropAt === null ? null : Math.max(pass.dropAt, pass.startedAt + everyMs);
    },
    run: (context) =>
      context.transact(SERVICE, () => {
        if (!exists(context)) return;
        const [stored] = select(context, name);
        const begun = { startedAt: context.now, seq: chainHead(context).seq, dropAt: null };
        const pass =
          stored && stored.part !== null ? stored : { ...begun, part: 0, position: null };
        let { position, dropAt } = pass;
        let part = pass.part ?? 0;
        for (let count = 0; count < STEPS_PER_RUN; count++) {
          const step = parts[part]?.(context, position, pass.startedAt);
          if (!step) break;
          if (step.dropAt) dropAt = Math.min(dropAt ?? Infinity, step.dropAt);
          position = step.next;
          if (position === null) part++;
        }
        // A pass that began in this run has seen to its own events, and need not follow them with another.
        const seq = pass === stored ? pass.seq : chainHead(context).seq;
        save(context, {
          ...pass,
          name,
          seq,
          part: part < parts.length ? part : null,
          position,
          dropAt,
        });
      }),
  };
}

/**
 * Sweeps a table in the order of its key.
 *
 * @param first A value below every key.
 * @param dropAt SQL for when a row can go, or for null to keep it.
 */
export function byAge(table: string, key: string, first: Position, dropAt: string): SweepPart {
  const look = `select max(position) as last, count(*) as rows, min(iif(due > ?2, due, null)) as waiting
    from (select ${key} as position, ${dropAt} as due from ${table} where ${key} > ?1 order by ${key} limit ${STEP_ROWS})`;
  const drop = `delete from ${table} where ${key} > ? and ${key} <= ? and (${dropAt}) <= ?`;
  return (context, after, asOf) => {
    const { last, rows, waiting } = context.sql
      .exec<{ last: Position | null; rows: number; waiting: number | null }>(
        look,
        after ?? first,
        asOf,
      )
      .one();
    context.sql.exec(drop, after ?? first, last, asOf);
    return { next: rows === STEP_ROWS ? last : null, dropAt: waiting };
  };
}
