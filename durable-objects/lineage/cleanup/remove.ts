import type { Caller } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { arrearsOf } from "../backup/catch-up.ts";
import type { LineageContext } from "../context.ts";
import { retireGenerations } from "../facts/generation-floor.ts";
import { stateOf } from "../state.ts";
import { emptyStore } from "./empty-store.ts";

/** Deletes the lineage's facts, revisions, leases and settings. Its history goes on. */
export function remove(context: LineageContext, _input: unknown, caller: Caller) {
  return context.transact(caller, () => {
    const { epoch } = stateOf(context);
    requireSettled(context);
    retireGenerations(context);
    emptyStore(context);
    context.sql.exec("update artifacts set live_from = latest + 1, live_content = null");
    context.record("lineage.deleted", { epoch });
    return { deleted: true as const };
  });
}

function requireSettled(context: LineageContext): void {
  const [attempt] = context.sql
    .exec<{ id: string }>(
      "select attempt_id as id from attempts where due_at is null or state = 'prepared' limit 1",
    )
    .toArray();
  if (attempt) {
    throw new Refusal(
      "attempts_unsettled",
      `The fate of attempt ${attempt.id} is not known. Recover or dismiss it, then delete ${context.name}.`,
    );
  }
  const owed = arrearsOf(context);
  if (owed && owed.after < owed.until) {
    throw new Refusal(
      "unavailable",
      `${context.name} is still reading its used onceKeys from history. Try again shortly.`,
    );
  }
}
