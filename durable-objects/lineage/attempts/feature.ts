import type { AttemptPage, AttemptQuery, FencingCalls } from "#core/fencing/calls.ts";
import { page } from "#core/paging.ts";
import type { Handlers } from "#platform/object/host.ts";
import { selecter } from "#platform/object/statements.ts";
import type { Feature, LineageContext } from "../context.ts";
import { prepare } from "./prepare.ts";
import { recoverAttempt } from "./recover.ts";
import { recordResult } from "./result.ts";
import { requireAttempt } from "./rows.ts";
import { attempts } from "./tables.ts";
import { attemptsJob, dismissAttempt, summary } from "./upkeep.ts";

/** An attempt can name a hundred facts, so a page of the usual largest size would not fit in memory. */
const PAGE_ATTEMPTS = 100;

const selectAfter = selecter(
  attempts,
  "where id > ?1 and (?2 is null or state = ?2) order by id limit ?3",
);

function listAttempts(
  context: LineageContext,
  { after = 0, limit = PAGE_ATTEMPTS, state }: AttemptQuery,
): AttemptPage {
  const load = (size: number) => selectAfter(context, after, state ?? null, size);
  const { rows, next } = page(Math.min(limit, PAGE_ATTEMPTS), load, (row) => row.id);
  return { attempts: rows.map((row) => row.attempt), next };
}

const calls: Handlers<LineageContext, FencingCalls> = {
  prepare,
  recordResult,
  recoverAttempt,
  dismissAttempt,
  getAttempt: (context, { attemptId }) => ({ attempt: requireAttempt(context, attemptId).attempt }),
  listAttempts,
};

export const fencingFeature: Feature = { calls, jobs: [attemptsJob], summary };
