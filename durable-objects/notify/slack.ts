import type * as z from "zod";
import type { approvalRecord } from "#core/schemas/approval.ts";
import type { excerpt } from "./excerpt.ts";
import type { Notice } from "./notice.ts";

type Decision = z.infer<typeof excerpt>;

/** A notice, with the approval or the decision that it is about, if it is about one. */
interface News {
  notice: Notice;
  /** Such as "lineage orders". */
  place: string;
  approval: z.infer<typeof approvalRecord> | undefined;
  decision: Decision | undefined;
}

/**
 * Slack takes 3,000 characters in one block, and escaping makes up to five of one. That leaves room
 * for four names, or for a name and a cause.
 */
const NAME_CHARS = 120;
const CAUSE_CHARS = 3 * NAME_CHARS;

/** The body for one of Slack's incoming webhooks. */
export function slackMessage(news: News, link: string): object {
  const sentence = escaped(sentenceOf(news));
  const anchor = `<${escaped(link)}|${news.approval ? "Open the request" : "Open the console"}>`;
  // Users' text goes only where Slack reads no markup, so it can neither link nor mention anyone.
  return {
    text: sentence,
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: "section", text: { type: "plain_text", text: sentence, emoji: false } },
      { type: "section", text: { type: "mrkdwn", text: anchor, verbatim: true } },
    ],
  };
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function quoted(value: unknown, most = NAME_CHARS): string {
  const chars = [...String(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ")];
  const cut = chars.length > most ? "…" : "";
  return `"${chars.slice(0, most).join("")}${cut}"`;
}

/** Names the first thing that a denial blames. The link leads to the rest. */
function blameIn({ changed = [], suspect = [], rule }: Decision): string {
  const [first] = [...changed, ...suspect];
  const name = first && (first.key ?? ("artifact" in first ? first.artifact : undefined));
  const home = first?.source ? ` of source ${first.source}` : "";
  if (name !== undefined) return `, because of ${quoted(name)}${home}`;
  return rule === undefined ? "" : `, under the rule ${quoted(rule)}`;
}

function sentenceOf({ notice, place, approval, decision }: News): string {
  const { event, fromSeq } = notice.data;
  if (!event)
    return `Too much happened in ${place} to tell. Read its history from event ${fromSeq}.`;
  const { actor, data } = event;
  if (approval) {
    const { operation, target, askedBy, needed, state } = approval;
    const what = `${quoted(operation)} on ${quoted(target)} in ${place}`;
    if (state !== "pending") return `${what} was ${state} by ${quoted(actor.name)}.`;
    const count = needed > 1 ? ` It takes ${needed} approvers.` : "";
    return `${quoted(askedBy.name)} asks for approval of ${what}.${count}`;
  }
  if (decision?.code) {
    const { operation, target, code, shadow } = decision;
    const verb = shadow ? "would have been denied" : "was denied";
    return `${quoted(actor.name)} ${verb} ${quoted(operation)} on ${quoted(target)} in ${place}: ${code}${blameIn(decision)}.`;
  }
  if (decision)
    return `Nobody knows whether the effect that ${decision.decisionId} allowed in ${place} happened. Check the target's records.`;
  const fact = data.key === undefined ? undefined : quoted(data.key);
  const cause = data.cause ? ` The cause: ${quoted(data.cause, CAUSE_CHARS)}` : "";
  switch (notice.type) {
    case "lineage.faulted":
      return `The ${place} is faulted, and denies everything until an admin recovers it.`;
    case "lineage.stale":
      return `A change${fact ? ` of ${fact}` : ""} made ${data.staleCount} of the revisions in ${place} stale.${cause}`;
    case "source.stale":
      return `${fact ?? "Every fact"} in ${place} is not what it was (${event.type}).${cause}`;
    default:
      return `${fact ?? "Every fact"} in ${place} is suspect, so what rests on it is denied.${cause}`;
  }
}
