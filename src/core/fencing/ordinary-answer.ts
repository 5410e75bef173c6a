import { digest } from "../digest.ts";
import type { Json } from "../json.ts";
import { FENCING_LIMITS } from "../limits.ts";
import { child, parsePointer } from "../pointer.ts";
import {
  type AnswerTerms,
  type Matcher,
  MEANINGS,
  type Place,
  statusOf,
} from "./ordinary-terms.ts";
import { type Finding, unknownFate } from "./report.ts";
import { committedShape, type Echo } from "./wire.ts";

export interface OrdinaryAnswer {
  status: number;
  header(name: string): string | null;
  /** Undefined if it could not be read whole. */
  body: string | undefined;
}

/**
 * Judges an answer by what the admin registered. Nothing of it is passed on but the parts that the
 * admin named, and none of those in which one of `secrets` shows.
 */
export function readOrdinaryAnswer(
  terms: AnswerTerms,
  echo: Echo,
  answer: OrdinaryAnswer,
  secrets: string[],
): Finding {
  const { status } = answer;
  const body = jsonIn(answer.body);
  const at = (place: Place): Json | undefined =>
    typeof place === "string"
      ? parsePointer(place)?.reduce(child, body)
      : (answer.header(place.header) ?? undefined);
  const shown = (place: Place) => {
    const value = at(place);
    if (value === undefined) return undefined;
    const text = JSON.stringify(value);
    const leaks = secrets.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1)));
    return leaks ? undefined : value;
  };
  const matches = (matcher: Matcher) =>
    statusOf(matcher) === status &&
    (typeof matcher === "number" ||
      Object.entries(matcher.json).every(([pointer, value]) => at(pointer) === value));

  const [meaning, rival] = MEANINGS.filter((one) => terms[one]?.some(matches));
  if (!meaning || rival) return unknownFate("unexpected_status", status);
  const result = resultOf(terms, status, shown);
  if (meaning === "moved") return { outcome: "precondition_failed", status, result };
  if (meaning === "refused") return { outcome: "refused", status, result };
  const commitId = terms.commitId ? commitIdFrom(shown(terms.commitId)) : echo.attemptId;
  // A success without the id may be a sign-in page, or some other answer than the API's own.
  if (commitId === undefined) return unknownFate("unbound_answer", status);
  return { outcome: "committed", commitId, ...echo, result };
}

/** Parsing rounds a 64-bit number, so it is left out. */
const exactOnly = (_: string, value: Json) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : value;

function jsonIn(body: string | undefined): Json | undefined {
  try {
    return body === undefined ? undefined : JSON.parse(body, exactOnly);
  } catch {
    return undefined;
  }
}

function commitIdFrom(value: Json | undefined): string | undefined {
  if (value === "" || (typeof value !== "string" && typeof value !== "number")) return undefined;
  return committedShape.commitId.safeParse(String(value)).data ?? digest("commit-id", value);
}

function resultOf(
  terms: AnswerTerms,
  httpStatus: number,
  shown: (place: Place) => Json | undefined,
) {
  const named = Object.entries(terms.result ?? {}).map(([name, place]) => [name, shown(place)]);
  const result = { ...Object.fromEntries(named), httpStatus };
  const bytes = new TextEncoder().encode(JSON.stringify(result)).length;
  return bytes <= FENCING_LIMITS.resultBytes ? result : { httpStatus };
}
