import { SOURCE_LIMITS } from "#core/limits.ts";
import type { GithubConfig } from "#core/schemas/source.ts";
import { Unreadable } from "#core/unreadable.ts";
import { abortingAfter } from "#platform/deadline.ts";
import { guardedFetch } from "#platform/outbound.ts";
import { describeFailure } from "#shared/url-check/follow.ts";
import type { SourceContext } from "../../context.ts";
import type { Check } from "../kind.ts";
import { advance, BEFORE_FIRST_PUSH, branchOf } from "./advance.ts";
import { GitHubApi, LostCommit } from "./api.ts";
import { keepDiff, keptDiffs } from "./diffs.ts";
import { branchAt } from "./order.ts";
import { type Diff, isAbsent } from "./push.ts";

/** How long GitHub's API may go on naming the head from before a push that it has told of. */
const REPLICA_LAG_MS = 60_000;

function anchorsOf(context: SourceContext): string[] {
  const query = "select distinct anchor from facts where anchor is not null and dropped = 0";
  return Array.from(context.sql.exec<{ anchor: string }>(query), ({ anchor }) => anchor);
}

/** Whether a poll has something to find out: the head is in doubt, or a fact is stuck behind a gap. */
export function needsFilling(context: SourceContext): boolean {
  return branchOf(context).doubt !== undefined || anchorsOf(context).length > 0;
}

/**
 * Reads the head, and what differs between it and each commit where a fact was last known. A poll
 * that fails makes nothing suspect by itself, since webhooks go on: the maximum age sees to that.
 */
export function pollGithub(
  context: SourceContext,
  config: GithubConfig,
  readerAt: string | undefined,
): Promise<Check> {
  return abortingAfter(SOURCE_LIMITS.githubTimeoutMs, (signal) =>
    poll(context, config, readerAt, signal),
  );
}

async function poll(
  context: SourceContext,
  config: GithubConfig,
  readerAt: string | undefined,
  signal: AbortSignal,
): Promise<Check> {
  const { ports, state, now: since } = context;
  const { apiUrl = ports.githubApiUrl, repository = "" } = config;
  const api = new GitHubApi(
    { apiUrl, repository, token: state.secrets.token ?? "" },
    { fetch: guardedFetch(ports.outbound), now: () => context.tick(), signal },
  );
  const failed = (error: unknown) => describeFailure(error, signal);
  const known = branchOf(context).head;

  let polled: { commit: string; etag: string };
  try {
    polled = await api.head(config.ref, state.watch.polled);
    const { commit } = polled;
    const justLeft =
      commit !== known &&
      keptDiffs(context).some(({ before, delivery }) => delivery !== null && before === commit);
    if (justLeft && since - (state.watch.lastWebhookAt ?? 0) < REPLICA_LAG_MS) {
      throw new Unreadable("GitHub's API has not caught up with the last push");
    }
  } catch (error) {
    return { reason: failed(error), pausedUntil: api.pausedUntil, apply() {} };
  }

  const head = polled.commit;
  const news: Diff[] = [];
  let reason: string | undefined;
  for (const base of new Set([known, ...anchorsOf(context)])) {
    if (!base || base === head || base === BEFORE_FIRST_PUSH || isAbsent(base)) continue;
    try {
      news.push(await api.diff(base, head));
    } catch (error) {
      // The facts that were last known there are suspect, but nothing is wrong with the check.
      if (error instanceof LostCommit) continue;
      reason = `the changes since ${base.slice(0, 12)} are not known: ${failed(error)}`;
    }
  }
  const asked = readerAt && readerAt !== head && !news.some(({ before }) => before === readerAt);
  const readers = asked ? await api.diff(readerAt, head).catch(() => undefined) : undefined;

  return {
    reason,
    pausedUntil: api.pausedUntil,
    apply() {
      context.watch({ polled, confirmedAt: Math.max(since, context.state.watch.confirmedAt ?? 0) });
      for (const diff of readers ? [readers, ...news] : news) keepDiff(context, diff);
      advance(context, branchAt(branchOf(context), head, since), news);
    },
  };
}
