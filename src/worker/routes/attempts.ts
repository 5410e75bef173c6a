import * as z from "zod";
import { attestation, deriveAttested } from "#core/fencing/attestation.ts";
import {
  attemptAnswer,
  attemptPage,
  attemptQuery,
  dismissInput,
  executeInput,
  order,
  prepareInput,
  recoverInput,
} from "#core/fencing/calls.ts";
import { deriveStatement, receipt, SHORTFALLS, WITHHELD } from "#core/fencing/receipt.ts";
import { report } from "#core/fencing/report.ts";
import { signAttestation, signReceipt } from "#core/fencing/signature.ts";
import { Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { readAttempt, withReceipt } from "../fencing/attempts.ts";
import { execute, prepare, recordResult, recover } from "../fencing/effects.ts";
import { liveFencingPorts } from "../fencing/ports.ts";
import { LINEAGE, leaseParams, lineageParams, type OnLineage } from "../http/lineage-path.ts";
import { type Route, route } from "../http/route.ts";

const ATTEMPT = `${LINEAGE}/attempts/{attemptId}`;
const attemptParams = lineageParams.extend({ attemptId: field.label });

const UNKNOWN = [
  "attempt_indeterminate",
  "The effect may or may not have run. Recover the attempt, and do not take a new lease until then.",
] as const;

/** Only a commit is 2xx, so that `curl -f … && next` is safe. */
const UNCOMMITTED = {
  prepared: UNKNOWN,
  indeterminate: UNKNOWN,
  not_committed: [
    "not_committed",
    "The target did not run the effect, and never will. Read the facts again, and take a new lease.",
  ],
  disputed: [
    "attempt_disputed",
    "The target gave two outcomes. Check its records, then have an admin recover the lineage.",
  ],
} as const;

export const attemptRoutes: Route[] = [
  route({
    id: "prepare",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/prepare`,
    summary: "Consume a fenced lease, for a caller that sends the effect itself",
    access: "gate",
    params: leaseParams,
    denies: true,
    idempotent: true,
    body: prepareInput,
    answer: order,
    handle: (call) =>
      prepare(liveFencingPorts(call), call.params.leaseId, {
        ...call.body,
        idempotencyKey: call.idempotencyKey,
      }),
  }),

  route({
    id: "execute",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/execute`,
    summary: "Consume a fenced lease and have the service send the effect",
    access: "gate",
    params: leaseParams,
    denies: true,
    body: executeInput,
    answer: attemptAnswer,
    async handle(call) {
      const answer = await despiteHangUp(
        call,
        execute(liveFencingPorts(call), call.params.leaseId, call.body),
      );
      if (!("attempt" in answer) || answer.attempt.state === "committed") return answer;
      const [code, detail] = UNCOMMITTED[answer.attempt.state];
      throw new Refusal(code, detail, answer);
    },
  }),

  route({
    id: "recordResult",
    method: "post",
    path: `${ATTEMPT}/result`,
    summary: "Record what the target answered. Needs the scope adapter:NAME",
    access: "anyKey",
    params: attemptParams,
    body: report,
    answer: attemptAnswer,
    handle: (call) => recordResult(liveFencingPorts(call), call.params.attemptId, call.body),
  }),

  route({
    id: "recoverAttempt",
    method: "post",
    path: `${ATTEMPT}/recover`,
    summary: "Resend or resolve an attempt whose outcome is unknown",
    access: "gate",
    params: attemptParams,
    body: recoverInput,
    answer: order,
    handle: (call) =>
      despiteHangUp(call, recover(liveFencingPorts(call), call.params.attemptId, call.body)),
  }),

  route({
    id: "dismissAttempt",
    method: "post",
    path: `${ATTEMPT}/dismiss`,
    summary: "Stop an indeterminate or disputed attempt from asking for attention",
    access: "admin",
    params: attemptParams,
    body: dismissInput,
    answer: attemptAnswer,
    handle: (call) =>
      liveFencingPorts(call).call("dismissAttempt", {
        ...call.body,
        attemptId: call.params.attemptId,
      }),
  }),

  route({
    id: "getAttempt",
    method: "get",
    path: ATTEMPT,
    summary: "Read an attempt, with its receipt or attestation if it has one",
    access: "read",
    params: attemptParams,
    answer: attemptAnswer,
    async handle(call) {
      const ports = liveFencingPorts(call);
      return withReceipt(ports, await readAttempt(ports, call.params.attemptId));
    },
  }),

  route({
    id: "listAttempts",
    method: "get",
    path: `${LINEAGE}/attempts`,
    summary: "List open and recent attempts, oldest first",
    access: "read",
    params: lineageParams,
    query: attemptQuery,
    answer: attemptPage,
    handle: (call) => liveFencingPorts(call).call("listAttempts", call.query),
  }),

  route({
    id: "getReceipt",
    method: "get",
    path: `${ATTEMPT}/receipt`,
    summary: "Get an attempt's signed receipt",
    access: "read",
    params: attemptParams,
    answer: z.object({ receipt }),
    async handle(call) {
      const ports = liveFencingPorts(call);
      const statement = deriveStatement(await readAttempt(ports, call.params.attemptId));
      if (typeof statement !== "string")
        return { receipt: await signReceipt(statement, await ports.signingKey()) };
      const isAttested = SHORTFALLS.some((shortfall) => shortfall === statement);
      const detail = `${WITHHELD[statement]}${isAttested ? " Get its attestation instead." : ""}`;
      throw new Refusal("no_receipt", detail, { reason: statement });
    },
  }),

  route({
    id: "getAttestation",
    method: "get",
    path: `${ATTEMPT}/attestation`,
    summary: "Get the signed attestation of a commit that earns no receipt",
    access: "read",
    params: attemptParams,
    answer: z.object({ attestation }),
    async handle(call) {
      const ports = liveFencingPorts(call);
      const said = deriveAttested(await readAttempt(ports, call.params.attemptId));
      if (typeof said !== "string")
        return { attestation: await signAttestation(said, await ports.signingKey()) };
      const detail = said === "has_receipt" ? "The commit has a receipt instead." : WITHHELD[said];
      throw new Refusal("no_attestation", detail, { reason: said });
    },
  }),
];

/** Lets work that calls a target record its answer, even if the caller hangs up. */
function despiteHangUp<T>({ execution }: OnLineage, work: Promise<T>): Promise<T> {
  execution.waitUntil(work.catch(() => {}));
  return work;
}
