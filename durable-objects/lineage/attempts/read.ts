import type { Attempt } from "#core/fencing/attempt.ts";
import type { AttemptPage, AttemptQuery } from "#core/fencing/calls.ts";
import { page } from "#core/paging.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { requireAttempt } from "./rows.ts";
import { attempts } from "./tables.ts";

/** An attempt can name a hundred facts, so a page of the usual largest size would not fit in memory. */
const PAGE_ATTEMPTS = 100;

const selectAfter = selecter(
  attempts,
  "where id > ?1 and (?2 is null or state = ?2) order by id limit ?3",
);

export function listAttempts(
  context: LineageContext,
  { after = 0, limit = PAGE_ATTEMPTS, state }: AttemptQuery,
): AttemptPage {
  const load = (size: number) => selectAfter(context, after, state ?? null, size);
  const { rows, next } = page(Math.min(limit, PAGE_ATTEMPTS), load, (row) => row.id);
  return { attempts: rows.map((row) => row.attempt), next };
}

export function getAttempt(
  context: LineageContext,
  { attemptId }: { attemptId: string },
): { attempt: Attempt } {
  return { attempt: requireAttempt(context, attemptId).attempt };
}
