import { type Caller, SERVICE } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { overdue } from "#core/fencing/transitions.ts";
import { Refusal } from "#core/problem.ts";
import { timestamp } from "#core/time.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists } from "../state.ts";
import { learnFrom } from "./protected-facts.ts";
import { requireAttempt, saveAttempt } from "./rows.ts";
import { attempts } from "./tables.ts";

const ROWS_PER_STEP = 200;
/** Past this, a count in the directory stops growing. */
const COUNTED_ATTEMPTS = 1000;

const selectDue = selecter(attempts, `where due_at <= ? order by due_at limit ${ROWS_PER_STEP}`);
const selectWaiting = selecter(attempts, "where due_at is null and state = ? order by id limit 1");

/** Notices a sender that died after preparing, and drops finished attempts. */
export const attemptsJob: Job<LineageContext> = {
  name: "attempts",
  dueAt: (context) =>
    exists(context) ? scalar(context, "select min(due_at) from attempts") : null,
  run: (context) =>
    context.transact(SERVICE, () => {
      for (const row of selectDue(context, context.now)) {
        if (row.state === "prepared") saveAttempt(context, row, overdue(row.attempt, context.now));
        else context.sql.exec("delete from attempts where id = ?", row.id);
      }
    }),
};

/** Lets `GET /v1/lineages` show where attempts wait, without waking any object. */
export function waitingAttempts(context: LineageContext) {
  const count = (state: Attempt["state"]) =>
    scalar(
      context,
      `select count(*) from (select 1 from attempts where due_at is null and state = ? limit ${COUNTED_ATTEMPTS})`,
      state,
    ) ?? 0;
  const indeterminate = count("indeterminate");
  const disputed = count("disputed");
  if (indeterminate + disputed === 0) return undefined;
  const oldest = ["indeterminate", "disputed"].flatMap((state) => selectWaiting(context, state));
  const [since] = oldest.map(({ attempt }) => attempt.preparedAt).sort();
  return { indeterminate, disputed, since };
}

/** Changes no outcome and frees no onceKey. */
export function dismissAttempt(
  context: LineageContext,
  { attemptId, reason }: InputOf<LineageCalls["dismissAttempt"]>,
  caller: Caller,
): { attempt: Attempt } {
  return context.transact(caller, () => {
    const row = requireAttempt(context, attemptId);
    if (row.attempt.dismissed) return { attempt: row.attempt };
    if (row.dueAt !== null) {
      const detail = `The attempt is ${row.state}. Only an indeterminate or disputed one can be dismissed.`;
      throw new Refusal("outcome_conflict", detail);
    }
    const at = timestamp(context.now);
    const attempt = { ...row.attempt, dismissed: { at, by: caller.id, reason }, updatedAt: at };
    saveAttempt(context, row, attempt, "dismissed");
    learnFrom(context, attempt);
    return { attempt };
  });
}
