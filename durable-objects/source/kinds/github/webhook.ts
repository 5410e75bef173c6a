import type { GithubConfig, WebhookOutcome } from "#core/schemas/source.ts";
import type { SourceContext } from "../../context.ts";
import type { Webhook } from "../kind.ts";
import { advance, branchOf } from "./advance.ts";
import { keepDiff, keptDiffs } from "./diffs.ts";
import { hasPushAfter, place, placeAgain } from "./order.ts";
import { needsFilling } from "./poll.ts";
import { type Push, parseOpening, parsePush } from "./push.ts";

/** The first three fields of a push fit in this, however they are encoded. */
const OPENING_CHARS = 4096;
const DELIVERY_ID_CHARS = 64;

/** Takes a genuine delivery from GitHub. */
export function takeGithubEvent(
  context: SourceContext,
  { headers, ...body }: Webhook,
  config: GithubConfig,
): WebhookOutcome {
  if ((headers["x-github-event"] ?? "push") !== "push") {
    return { outcome: "ignored", reason: "Only push events change anything." };
  }
  const push = pushIn(body);
  const delivery = (headers["x-github-delivery"] ?? "").slice(0, DELIVERY_ID_CHARS);
  const outcome = push ? takePush(context, config, push, delivery) : takeUnreadable(context);
  if (context.state.secrets.token && needsFilling(context)) {
    context.save({ checkAt: context.now });
    context.wakeSoon();
  }
  return outcome;
}

function pushIn({ text, whole }: { text: string; whole: boolean }): Push | undefined {
  const sent = whole ? text : text.slice(0, OPENING_CHARS);
  // A webhook's content type is a form unless someone chose JSON.
  const json = sent.startsWith("payload=")
    ? (new URLSearchParams(sent).get("payload") ?? "")
    : sent;
  try {
    return parsePush(JSON.parse(json));
  } catch {
    return parseOpening(json);
  }
}

function takePush(
  context: SourceContext,
  config: GithubConfig,
  push: Push,
  delivery: string,
): WebhookOutcome {
  const { state, now } = context;
  if (push.ref !== config.ref) {
    return { outcome: "ignored", reason: "The push is to another ref." };
  }
  const { id, name } = push.repository ?? {};
  if (config.repository && name) {
    if (name.toLowerCase() === config.repository.toLowerCase()) context.watch({ repositoryId: id });
    else if (id === undefined || id !== state.watch.repositoryId) {
      return { outcome: "ignored", reason: "The push is to another repository." };
    }
  }
  const branch = branchOf(context);
  const { before, after, pushedAt } = push;
  const alike = keptDiffs(context).filter(
    (kept) => kept.delivery !== null && kept.before === before && kept.after === after,
  );
  if (alike.some((kept) => delivery !== "" && kept.delivery === delivery))
    return { outcome: "duplicate" };
  // After a forced push back, the same step can truly be taken twice.
  const mayBeNew = branch.head === before && !hasPushAfter(branch, pushedAt);
  if (!mayBeNew && alike.some((kept) => kept.pushedAt === pushedAt)) {
    advance(context, placeAgain(branch, push), []);
    return { outcome: "duplicate" };
  }

  const next = place(branch, push, now);
  const moved = next.head !== branch.head;
  // A push tells where the head was when it was made, which for a redelivery is long ago.
  const confirmedAt = Math.max(state.watch.confirmedAt ?? 0, Math.min(now, pushedAt ?? now));
  if (moved || (branch.doubt && !next.doubt)) context.watch({ confirmedAt });
  if (moved || next.doubt) context.dropRunningChecks();
  keepDiff(context, push, { pushedAt, delivery });
  advance(context, next, [push]);
  context.record("source.pushed", { before, after, delivery, complete: push.complete });
  if (next.doubt)
    return { outcome: "suspect", reason: "It is not known which push is the latest." };
  if (moved && push.complete) return { outcome: "applied" };
  if (!moved) return { outcome: "late", reason: "The head is already at or past this push." };
  return { outcome: "suspect", reason: "The push does not list all that it changed." };
}

function takeUnreadable(context: SourceContext): WebhookOutcome {
  const unheard = { cause: "delivery_unreadable", until: context.now } as const;
  context.dropRunningChecks();
  advance(context, { ...branchOf(context), unheard, doubt: unheard.cause }, []);
  return { outcome: "suspect", reason: "The push could not be read, so every fact is suspect." };
}
