import * as z from "zod";
import * as field from "../schemas/fields.ts";
import { type Denial, gateInput } from "../schemas/lease.ts";
import { token } from "../schemas/precondition.ts";
import { ATTEMPT_STATES, type Attempt, attempt, type Witness } from "./attempt.ts";
import { receipt, WITHHELD_REASONS } from "./receipt.ts";
import type { Report } from "./report.ts";
import { STEPS } from "./transitions.ts";

export const prepareInput = gateInput.extend({ token });
export type PrepareInput = z.infer<typeof prepareInput>;

export const executeInput = prepareInput.omit({ callId: true });
export type ExecuteInput = z.infer<typeof executeInput>;

export const recoverInput = z
  .strictObject({ effect: field.jsonValue.optional(), token: token.optional() })
  .refine(({ effect, token }) => (effect === undefined) === (token === undefined), {
    error: "send both effect and token to allow a resend, or neither",
    path: ["token"],
  });
export type RecoverInput = z.infer<typeof recoverInput>;

export const dismissInput = z.strictObject({ reason: field.note });
export type DismissInput = z.infer<typeof dismissInput>;

export const attemptAnswer = z.object({
  attempt,
  receipt: receipt.optional(),
  noReceipt: z.enum([...WITHHELD_REASONS, "not_signed_yet"]).optional(),
  result: z.unknown().optional().describe("What the target returned. It is not stored."),
});
export type AttemptAnswer = z.infer<typeof attemptAnswer>;

export const order = attemptAnswer.extend({
  next: z.enum(STEPS).describe("What the caller may now do, once. `none` allows nothing."),
});
export type Order = z.infer<typeof order>;

export const attemptQuery = field.pageQuery.extend({
  state: z.enum(ATTEMPT_STATES).optional(),
});
export type AttemptQuery = z.infer<typeof attemptQuery>;

export const attemptPage = z.object({ attempts: z.array(attempt), next: field.nextPosition });
export type AttemptPage = z.infer<typeof attemptPage>;

interface OnAttempt {
  attemptId: string;
}

/** What the adapter promises today, which may be less than when the lease was bound. */
interface AdapterNow {
  allowsResend: boolean;
  remembersForMs?: number | undefined;
}

/** The Lineage object's calls for fenced effects. */
export interface FencingCalls {
  prepare(input: PrepareInput & { leaseId: string }): Order | Denial;
  recordResult(input: OnAttempt & { report: Report; witness: Witness }): { attempt: Attempt };
  recoverAttempt(input: OnAttempt & RecoverInput & AdapterNow): Order;
  dismissAttempt(input: OnAttempt & DismissInput): { attempt: Attempt };
  getAttempt(input: OnAttempt): { attempt: Attempt };
  listAttempts(input: AttemptQuery): AttemptPage;
}
