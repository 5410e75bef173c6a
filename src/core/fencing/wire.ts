import * as z from "zod";
import { canonicalJson, DIGEST_PATTERN, digest, digestCanonical } from "../digest.ts";
import { FENCING_LIMITS } from "../limits.ts";

export const PROFILE = "stillholds.fence.v1";
export const DIGEST_HEADER = "stillholds-request-digest";

/**
 * The `If-Match` of a resolve request. It matches nothing, so an endpoint that honours
 * preconditions but does not know the profile cannot take the request for a write.
 */
export const RESOLVE_TAG = '"stillholds-resolve"';

const STRONG_ETAG = /^"[\x21\x23-\x7e]*"$/;

/** True for one quoted entity tag in ASCII. `W/"1"`, `*` and lists are not. */
export function isStrongEtag(token: string): boolean {
  return token.length <= FENCING_LIMITS.tokenChars && STRONG_ETAG.test(token);
}

const digestText = z.string().regex(DIGEST_PATTERN);
const identifier = z
  .string()
  .regex(/^[A-Za-z0-9._:-]{1,128}$/, "must be 1 to 128 letters, digits and . _ : -");

const common = {
  profile: z.literal(PROFILE),
  attemptId: identifier,
  deadline: z.iso.datetime(),
  target: z.string(),
  operation: z.string(),
  effectDigest: digestText,
};

export const wireRequest = z.discriminatedUnion("action", [
  z.strictObject({
    ...common,
    action: z.literal("execute"),
    token: z.string(),
    effect: z.unknown().refine((effect) => effect !== undefined),
  }),
  z.strictObject({ ...common, action: z.literal("resolve"), requestDigest: digestText }),
]);
export type WireRequest = z.infer<typeof wireRequest>;

export const REASONS = ["token_moved", "deadline_passed", "cancelled", "rejected"] as const;
export type Reason = (typeof REASONS)[number];

/** What an answer echoes, which ties it to one request. */
export const echoShape = {
  attemptId: identifier,
  requestDigest: digestText,
  effectDigest: digestText,
};
export const committedShape = { outcome: z.literal("committed"), commitId: identifier };
export const notCommittedShape = {
  outcome: z.literal("not_committed"),
  reason: z.enum(REASONS),
};

const answerShape = { profile: z.literal(PROFILE), ...echoShape, result: z.unknown().optional() };

/** Members that it does not know are dropped, so a target may add its own. */
export const wireAnswer = z.discriminatedUnion("outcome", [
  z.object({ ...answerShape, ...committedShape }),
  z.object({ ...answerShape, ...notCommittedShape }),
]);
export type WireAnswer = z.infer<typeof wireAnswer>;

export type Echo = Pick<WireAnswer, "attemptId" | "requestDigest" | "effectDigest">;

/** What identifies a request to its target. None of it is secret. */
export interface Addressed {
  id: string;
  /** RFC 3339. */
  deadline: string;
  target: string;
  operation: string;
  effectDigest: string;
}

/** The two things that the service never keeps. */
export interface Payload {
  effect: unknown;
  token: string;
}

export const tokenDigest = (token: string): string => digest("token", token);

/** Whether a fact's version is the token with this digest, with or without an ETag's quotes. */
export function isToken(version: string, ofToken: string): boolean {
  return [version, `"${version}"`].some((token) => tokenDigest(token) === ofToken);
}

/** Taken over the bytes as sent, so a target needs no canonicaliser to recompute it. */
export const requestDigest = (body: string): string => digestCanonical("request", body);

export function executeBody(attempt: Addressed, { effect, token }: Payload): string {
  return canonicalJson({ ...envelope(attempt), action: "execute", effect, token });
}

/** Whether these are the effect and the token that the attempt was prepared with. */
export function isPayloadOf(
  attempt: Addressed & { requestDigest: string },
  payload: Payload,
): boolean {
  return requestDigest(executeBody(attempt, payload)) === attempt.requestDigest;
}

export function resolveBody(attempt: Addressed & { requestDigest: string }): string {
  const { requestDigest } = attempt;
  return canonicalJson({ ...envelope(attempt), action: "resolve", requestDigest });
}

function envelope({ id, deadline, target, operation, effectDigest }: Addressed) {
  return { profile: PROFILE, attemptId: id, deadline, target, operation, effectDigest };
}

export function profileHeaders(attemptId: string, ifMatch: string, body: string) {
  return {
    accept: "application/json",
    "content-type": "application/json",
    "idempotency-key": attemptId,
    "if-match": ifMatch,
    [DIGEST_HEADER]: requestDigest(body),
  };
}

export function echoOf(attempt: { id: string; requestDigest: string; effectDigest: string }): Echo {
  const { id, requestDigest, effectDigest } = attempt;
  return { attemptId: id, requestDigest, effectDigest };
}

export function sameEcho(one: Echo, other: Echo): boolean {
  return (
    one.attemptId === other.attemptId &&
    one.requestDigest === other.requestDigest &&
    one.effectDigest === other.effectDigest
  );
}

/** The statuses that may carry an answer. The kit uses the first. */
export function statusesFor(answer: WireAnswer): [number, ...number[]] {
  if (answer.outcome === "committed") return [200, 201];
  return answer.reason === "token_moved" ? [412] : [409];
}

export const WEAK_TOKEN =
  'the token must be one strong ETag with its quotes, such as "41". A weak one (W/"41") does not promise that the record is unchanged';
