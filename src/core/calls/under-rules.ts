import type { RuleInForce } from "../schemas/rule.ts";
import type { LineageCalls } from "./lineage.ts";

/**
 * The calls that reach the gate's checks, or ask what those will want. The Worker sends the rules with
 * each. Any other call that reaches the checks fails.
 */
export const RULED_CALLS = [
  "acquire",
  "validate",
  "gate",
  "gateOnce",
  "prepare",
  "recoverAttempt",
  "askApproval",
] as const satisfies (keyof LineageCalls)[];

export function isRuled(call: string): boolean {
  return RULED_CALLS.some((name) => name === call);
}

/** The rules themselves, the `id` under which the object has kept them, or both, to have them kept. */
export interface SentRules {
  id?: string;
  list?: RuleInForce[];
}

/**
 * The input of the call `underRules`, which wraps another. For some minutes after a deploy, objects
 * run older code. They refuse a call that they do not know, but would pass over a new field and allow.
 * So when rules gain a member, this call must get a new name.
 */
export interface UnderRules<Input = unknown> {
  call: keyof LineageCalls;
  input: Input;
  rules: SentRules;
}
