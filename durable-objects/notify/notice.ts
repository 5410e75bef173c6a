import { approvalRecord } from "#core/schemas/approval.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Topic } from "#core/schemas/notification.ts";
import { timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { ServiceEndpointRow } from "#platform/service-endpoints.ts";
import { excerpt, excerptOf } from "./excerpt.ts";

/** What a receiver is told. It is made of a history event, so it holds no effect and no value. */
export interface Notice {
  type: string;
  timestamp: string;
  data: { event?: Omit<HistoryEvent, "hash" | "prevHash">; fromSeq?: number };
}

type Sender = Pick<ObjectContext, "kind" | "name">;

export function noticeOf(
  { kind, name, now }: ObjectContext,
  topic: Topic | "overflow",
  data: { event?: HistoryEvent; fromSeq?: number },
): Notice {
  const at = data.event?.at ?? timestamp(now);
  const isOfDecision = topic === "denied" || topic === "outcome_unknown";
  const told = data.event && isOfDecision ? { event: excerptOf(data.event) } : data;
  return { type: `${kind}.${topic}`, timestamp: at, data: { [kind]: name, ...told } };
}

/** The body of a queued notice for an endpoint of the service: in its format, and with a link. */
export function bodyFor(
  { format, serviceUrl }: ServiceEndpointRow,
  from: Sender,
  queued: string,
): string {
  const notice: Notice = JSON.parse(queued);
  const approval = approvalIn(notice);
  const decision = decisionIn(notice);
  const page = approval ? ["approvals", from.name, approval.id] : [`${from.kind}s`, from.name];
  const address = decision
    ? `explain?find=${encodeURIComponent(decision.decisionId)}`
    : page.map(encodeURIComponent).join("/");
  const link = `${serviceUrl}/console/#/${address}`;
  if (format !== "slack") return JSON.stringify({ ...notice, data: { ...notice.data, link } });

  const sentence = forSlack(sentenceOf(notice, from));
  const anchor = `<${forSlack(link)}|${approval ? "Open the request" : "Open the console"}>`;
  // Users' text goes only where Slack reads no markup, so it can neither link nor mention anyone.
  return JSON.stringify({
    text: sentence,
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: "section", text: { type: "plain_text", text: sentence, emoji: false } },
      { type: "section", text: { type: "mrkdwn", text: anchor, verbatim: true } },
    ],
  });
}

function approvalIn({ data: { event } }: Notice) {
  return event?.type.startsWith("approval.")
    ? approvalRecord.parse(event.data.approval)
    : undefined;
}

function decisionIn({ type, data: { event } }: Notice) {
  return /\.(denied|outcome_unknown)$/.test(type) ? excerpt.parse(event?.data) : undefined;
}

function forSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Three of these, escaped, stay within the 3,000 characters that Slack takes in one block. */
const QUOTED_CHARS = 150;

function quoted(value: unknown): string {
  const chars = [...String(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ")];
  const cut = chars.length > QUOTED_CHARS ? "…" : "";
  return `"${chars.slice(0, QUOTED_CHARS).join("")}${cut}"`;
}

function sentenceOf(notice: Notice, { kind, name }: Sender): string {
  const { event, fromSeq } = notice.data;
  const place = `${kind} ${name}`;
  if (!event)
    return `Too much happened in ${place} to tell. Read its history from event ${fromSeq}.`;
  const { actor, data } = event;
  const approval = approvalIn(notice);
  if (approval) {
    const { operation, target, askedBy, needed, state } = approval;
    const what = `${quoted(operation)} on ${quoted(target)} in ${place}`;
    if (state !== "pending") return `${what} was ${state} by ${quoted(actor.name)}.`;
    const count = needed > 1 ? ` It takes ${needed} approvers.` : "";
    return `${quoted(askedBy.name)} asks for approval of ${what}.${count}`;
  }
  const decision = decisionIn(notice);
  if (decision?.code) {
    const { operation, target, code, shadow } = decision;
    const verb = shadow ? "would have been denied" : "was denied";
    return `${quoted(actor.name)} ${verb} ${quoted(operation)} on ${quoted(target)} in ${place}: ${code}.`;
  }
  if (decision)
    return `Nobody knows whether the effect that ${decision.decisionId} allowed in ${place} happened. Check the target's records.`;
  const fact = data.key === undefined ? undefined : quoted(data.key);
  switch (notice.type) {
    case "lineage.faulted":
      return `The ${place} is faulted, and denies everything until an admin recovers it.`;
    case "lineage.stale":
      return `A change${fact ? ` of ${fact}` : ""} made ${data.staleCount} of the revisions in ${place} stale.`;
    case "source.stale":
      return `${fact ?? "Every fact"} in ${place} is not what it was (${event.type}).`;
    default:
      return `${fact ?? "Every fact"} in ${place} is suspect, so what rests on it is denied.`;
  }
}
