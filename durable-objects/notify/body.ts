import { approvalRecord } from "#core/schemas/approval.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { ServiceEndpointRow } from "#platform/service-endpoints.ts";
import { excerpt } from "./excerpt.ts";
import type { Notice } from "./notice.ts";
import { slackMessage } from "./slack.ts";

/** The body of a queued notice for an endpoint of the service: in its format, and with a link. */
export function bodyFor(
  { format, serviceUrl }: ServiceEndpointRow,
  from: Pick<ObjectContext, "kind" | "name">,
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
  return JSON.stringify(
    format === "slack"
      ? slackMessage({ notice, place: `${from.kind} ${from.name}`, approval, decision }, link)
      : { ...notice, data: { ...notice.data, link } },
  );
}

function approvalIn({ data: { event } }: Notice) {
  return event?.type.startsWith("approval.")
    ? approvalRecord.parse(event.data.approval)
    : undefined;
}

function decisionIn({ type, data: { event } }: Notice) {
  return /\.(denied|outcome_unknown)$/.test(type) ? excerpt.parse(event?.data) : undefined;
}
