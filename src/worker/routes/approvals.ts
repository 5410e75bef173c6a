import * as z from "zod";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import {
  type Approval,
  approvalAnswer,
  approvalDetailAnswer,
  approvalInput,
  approvalPage,
  approvalQuery,
  inboxPage,
  inboxQuery,
  noteInput,
  type WaitQuery,
  waitQuery,
} from "#core/schemas/approval.ts";
import * as field from "#core/schemas/fields.ts";
import { within } from "#platform/deadline.ts";
import { backoffMs } from "#shared/backoff.ts";
import { lineageOfApproval, listOpenApprovals, publisherInHistory } from "../audit/approvals.ts";
import { flush } from "../audit/history.ts";
import { LINEAGE, lineageOf, lineageParams, type OnLineage } from "../http/lineage-path.ts";
import { type Route, route } from "../http/route.ts";

const APPROVAL = `${LINEAGE}/approvals/{approvalId}`;
const approvalParams = lineageParams.extend({ approvalId: field.label });

/** A waiting request asks the lineage soon, and then less and less often. */
const FIRST_LOOK_MS = 100;
const LONGEST_LOOK_MS = 1000;

const ending = (action: string, state: "rejected" | "withdrawn", summary: string) =>
  route({
    id: `${action}Approval`,
    method: "post",
    path: `${APPROVAL}/${action}`,
    summary,
    access: "approve",
    params: approvalParams,
    idempotent: true,
    body: noteInput,
    answer: approvalAnswer,
    async handle(call) {
      const input = {
        ...call.body,
        approvalId: call.params.approvalId,
        state,
        idempotencyKey: call.idempotencyKey,
      };
      return listed(call, await lineageOf(call)("endApproval", input));
    },
  });

export const approvalRoutes: Route[] = [
  route({
    id: "askApproval",
    method: "post",
    path: `${LINEAGE}/approvals`,
    summary: "Ask for approval of one effect on one revision",
    access: ["publish", "gate"],
    params: lineageParams,
    body: approvalInput,
    answer: approvalAnswer,
    handle: async (call) => listed(call, await ask(call, call.body)),
  }),

  route({
    id: "listApprovals",
    method: "get",
    path: `${LINEAGE}/approvals`,
    summary: "List a lineage's approvals, oldest first",
    access: ["read", "approve"],
    params: lineageParams,
    query: approvalQuery,
    answer: approvalPage,
    handle: (call) => lineageOf(call)("listApprovals", call.query),
  }),

  route({
    id: "getApproval",
    method: "get",
    path: APPROVAL,
    summary: "Show an approval with its effect and its facts, or wait for its decision",
    access: ["read", "approve"],
    params: approvalParams,
    query: waitQuery,
    answer: approvalDetailAnswer,
    async handle(call) {
      await wait(call, call.params.approvalId, call.query);
      return lineageOf(call)("getApproval", { approvalId: call.params.approvalId });
    },
  }),

  route({
    id: "approve",
    method: "post",
    path: `${APPROVAL}/approve`,
    summary: "Approve an effect",
    access: "approve",
    params: approvalParams,
    idempotent: true,
    body: noteInput,
    answer: approvalAnswer,
    async handle(call) {
      const input = {
        ...call.body,
        approvalId: call.params.approvalId,
        idempotencyKey: call.idempotencyKey,
      };
      return listed(call, await lineageOf(call)("approve", input));
    },
  }),

  ending("reject", "rejected", "Reject an effect"),
  ending("withdraw", "withdrawn", "Take an approval back before it is used"),

  route({
    id: "listOpenApprovals",
    method: "get",
    path: "/v1/approvals",
    summary: "List the open approvals of every lineage, oldest first",
    access: ["read", "approve"],
    query: inboxQuery,
    answer: inboxPage,
    handle: ({ env, caller, query }) => listOpenApprovals(env, caller, query),
  }),

  route({
    id: "findApproval",
    method: "get",
    path: "/v1/approvals/{approvalId}",
    summary: "Show an approval whose lineage you do not know",
    access: ["read", "approve"],
    params: z.object({ approvalId: field.label }),
    answer: approvalDetailAnswer,
    async handle({ env, execution, caller, params: { approvalId } }) {
      const lineage = await lineageOfApproval(env, caller, approvalId);
      return lineageOf({ env, execution, caller, params: { lineage } })("getApproval", {
        approvalId,
      });
    },
  }),
];

/** A revision that an earlier release stored does not name its publisher, but history does. */
async function ask(call: OnLineage, input: InputOf<LineageCalls["askApproval"]>) {
  try {
    return await lineageOf(call)("askApproval", input);
  } catch (error) {
    if (!(error instanceof Refusal) || error.problem.code !== "publisher_unknown") throw error;
    const closureDigest = String(error.problem.closureDigest);
    await flush(call.env, call.params.lineage);
    const by = await publisherInHistory(call.env, call.params.lineage, closureDigest);
    if (!by) throw error;
    return lineageOf(call)("askApproval", { ...input, publication: { closureDigest, by } });
  }
}

/** Lets the list in D1 catch up before the caller hears of a step. The step stands even if D1 is down. */
async function listed({ env, params }: OnLineage, answer: { approval: Approval }) {
  await within(SERVICE_LIMITS.trailMs, flush(env, params.lineage)).catch(() => {});
  return answer;
}

async function wait(
  call: OnLineage,
  approvalId: string,
  { waitMs = 0, while: waitedOut = "pending" }: WaitQuery,
): Promise<void> {
  const end = Date.now() + waitMs;
  for (let look = 0; Date.now() < end; look++) {
    const { state } = await lineageOf(call)("approvalState", { approvalId });
    if (state !== waitedOut) return;
    const pauseMs = backoffMs(look, FIRST_LOOK_MS, LONGEST_LOOK_MS);
    await scheduler.wait(Math.max(0, Math.min(pauseMs, end - Date.now())));
  }
}
