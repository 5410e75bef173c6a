import * as z from "zod";
import { parseJson } from "../json.ts";
import {
  committedShape,
  type Echo,
  echoShape,
  notCommittedShape,
  sameEcho,
  statusesFor,
  type WireAnswer,
  wireAnswer,
} from "./wire.ts";

/** Why the fate of an attempt is not known. A closed list, so no text of a target's is stored. */
export const CAUSES = [
  "unreachable",
  "timeout",
  "redirect",
  "answer_too_large",
  "unbound_answer",
  "unexpected_status",
  "unbound_refusal",
  "adapter_failed",
  "no_result",
  "forgotten",
] as const;
export type Cause = (typeof CAUSES)[number];

const httpStatus = z.int().min(0).max(999);

/** What an adapter saw. The service decides what it means for the attempt. */
export const report = z.discriminatedUnion("outcome", [
  z.strictObject({ ...committedShape, ...echoShape }),
  z.strictObject({ ...notCommittedShape, ...echoShape }),
  /** A 412 that echoes nothing, or what an ordinary target answers to an old token. */
  z.strictObject({ outcome: z.literal("precondition_failed"), status: httpStatus.optional() }),
  /** Any other refusal by an ordinary target. */
  z.strictObject({ outcome: z.literal("refused"), status: httpStatus.optional() }),
  z.strictObject({
    outcome: z.literal("indeterminate"),
    cause: z.enum(CAUSES),
    status: httpStatus.optional(),
  }),
]);
export type Report = z.infer<typeof report>;

/** A report, and whatever the target returned for the caller, which the service never keeps. */
export type Finding = Report & { result?: unknown };

/** A refusal that echoes nothing speaks of one send, and not of the attempt. */
export function isBareRefusal(
  seen: Report,
): seen is Extract<Report, { outcome: "precondition_failed" | "refused" }> {
  return seen.outcome === "precondition_failed" || seen.outcome === "refused";
}

export function unknownFate(cause: Cause, status?: number): Report {
  return { outcome: "indeterminate", cause, ...(status !== undefined && { status }) };
}

const PROFILE_MEMBERS = /"(profile|attemptId|requestDigest|effectDigest|outcome)"\s*:/;

/** Judges a target's HTTP answer to the request that `expected` describes. */
export function readAnswer(expected: Echo, status: number, body: string): Finding {
  const answer = parseAnswer(body);
  if (answer && sameEcho(answer, expected) && statusesFor(answer).includes(status)) {
    const { profile: _, ...finding } = answer;
    return finding;
  }
  // An answer that tries to speak the profile and fails may be about some other request.
  if (PROFILE_MEMBERS.test(body)) return unknownFate("unbound_answer", status);
  if (status === 412) return { outcome: "precondition_failed" };
  return unknownFate(
    status >= 200 && status < 300 ? "unbound_answer" : "unexpected_status",
    status,
  );
}

function parseAnswer(body: string): WireAnswer | undefined {
  try {
    return wireAnswer.safeParse(parseJson(body)).data;
  } catch {
    return undefined;
  }
}
