import { SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import { requireCallable } from "#platform/outbound.ts";
import { providerNamed } from "#shared/providers/index.ts";
import type { SourceKind } from "../kind.ts";
import { branchOf } from "./advance.ts";
import { gapsIn, redated } from "./order.ts";
import { needsFilling, pollGithub } from "./poll.ts";
import { acceptHead, readGithub } from "./read.ts";
import { diffs } from "./tables.ts";
import { takeGithubEvent } from "./webhook.ts";

const UNWATCHED = "with no token, a lost webhook is noticed only when the next push comes";

/** One ref of a repository, followed by its push webhooks and, given a token, by polling too. */
export const github: SourceKind<"github"> = {
  requireUsable(context, { token, apiUrl }) {
    if (token || apiUrl)
      requireCallable(apiUrl ?? context.ports.githubApiUrl, context.ports.outbound);
  },
  split({ ports }, { webhookSecret, token: given, ...rest }, before) {
    const ref = rest.ref.startsWith("refs/") ? rest.ref : `refs/heads/${rest.ref}`;
    const config = { ...rest, ref, apiUrl: rest.apiUrl ?? ports.githubApiUrl };
    // A token that is left out is kept, but never for another API.
    const kept = given === undefined && before?.config.apiUrl === config.apiUrl;
    const token = kept ? before.secrets.token : (given ?? undefined);
    if (token && !config.repository) throw invalidField("repository", "is needed to use a token");
    return { config, webhookSecret, token };
  },
  pointsElsewhere(before, after) {
    const [was, is] = [before, after].map(({ repository }) => repository?.toLowerCase());
    const moved = was !== undefined && (was !== is || before.apiUrl !== after.apiUrl);
    return moved || before.ref !== after.ref;
  },
  watches: ({ repository, ref }) => [repository, ref].join(" ").trim(),
  resets: { polled: undefined },
  tables: [diffs],
  redate(context, byMs) {
    const { branch, confirmedAt } = context.state.watch;
    if (branch) context.watch({ branch: redated(branchOf(context), context.now, byMs) });
    if (confirmedAt) context.watch({ confirmedAt: Math.min(confirmedAt, context.now) });
  },
  read: readGithub,
  status(context, { maxAgeMs }) {
    const branch = branchOf(context);
    return {
      head: branch.head,
      gaps: needsFilling(context) ? gapsIn(branch) : [],
      advice: context.state.secrets.token || maxAgeMs !== undefined ? [] : [UNWATCHED],
    };
  },
  check: pollGithub,
  acceptHead,
  webhooks: {
    keptBytes: SOURCE_LIMITS.pushBytes,
    provider: () => providerNamed("github"),
    take: takeGithubEvent,
  },
};
