import { fail, pass, type Result, unknown, type Verdict } from "./verdict.ts";

export const CLAIM_STATES = [
  "proposed",
  "verified",
  "valid",
  "suspect",
  "stale",
  "invalidated",
  "superseded",
] as const;

export type ClaimState = (typeof CLAIM_STATES)[number];

/** Final claims are never checked again. */
export const isFinal = (state: ClaimState) => state === "invalidated" || state === "superseded";

/** Whether the claim is known not to hold, whatever its evidence says today. */
export const isBroken = (state: ClaimState): state is "stale" | "invalidated" | "superseded" =>
  state === "stale" || isFinal(state);

/**
 * The state after a check.
 *
 * @example nextState("stale", "PASS") // "stale": only revalidating brings a claim back
 */
export function nextState(state: ClaimState, result: Result): ClaimState {
  if (isBroken(state)) return state;
  if (result === "FAIL") return "stale";
  if (result === "UNKNOWN") return "suspect";
  return state === "proposed" ? "verified" : "valid";
}

/** What the state of the claim `id` means for a claim that depends on it. */
export function inherit(id: string, state: ClaimState): Verdict {
  if (state === "valid" || state === "verified") return pass();
  const reason = `it depends on ${id}, which is ${state}`;
  return isBroken(state) ? fail(reason) : unknown(reason);
}
