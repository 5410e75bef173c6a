import * as z from "zod";
import * as field from "../schemas/fields.ts";
import { gateInput, wouldDeny } from "../schemas/lease.ts";
import { token } from "../schemas/precondition.ts";
import { ATTEMPT_STATES, attempt } from "./attempt.ts";
import { attestation } from "./attestation.ts";
import { receipt, WITHHELD_REASONS } from "./receipt.ts";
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
  attestation: attestation.optional().describe("For a commit that earns no receipt."),
  result: z.unknown().optional().describe("What the target returned. It is not stored."),
  wouldDeny: wouldDeny.optional(),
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
