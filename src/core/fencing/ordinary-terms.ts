// What an admin registers for a target that does not follow the wire profile.

import * as z from "zod";
import { FENCING_LIMITS } from "../limits.ts";
import { parsePointer } from "../pointer.ts";
import * as field from "../schemas/fields.ts";

export const TOKEN_FORMS = ["etag", "commit", "number", "text"] as const;

const template = z.string().max(FENCING_LIMITS.templateChars);
const scalar = z.union([template, z.number(), z.boolean()]);
const pointer = field.label.refine(
  (text) => text.startsWith("/") && parsePointer(text) !== undefined,
  "must be a JSON Pointer, such as /id",
);
const few = <Key extends z.ZodString, Value extends z.ZodType>(key: Key, value: Value) =>
  z
    .record(key, value)
    .refine(
      (members) => Object.keys(members).length <= FENCING_LIMITS.membersPerPart,
      `has more than the limit of ${FENCING_LIMITS.membersPerPart} members`,
    );

export const requestTemplate = z.strictObject({
  method: z.enum(["POST", "PUT", "PATCH", "DELETE"]),
  token: z
    .enum(TOKEN_FORMS)
    .optional()
    .describe("What a {token} must look like. A strong ETag by default."),
  headers: few(field.label, template).optional(),
  query: few(field.label, scalar).optional().describe("Added to the target's URL."),
  json: field.usedJson.optional().describe("A text that is one blank keeps the value's JSON type."),
  form: few(field.label, scalar).optional(),
  text: template.optional().describe("The whole body, such as {effect.content}."),
});
export type RequestTemplate = z.infer<typeof requestTemplate>;

const status = z.int().min(200).max(499, "cannot be 5xx, after which the effect may have run");
const matcher = z.union([
  status,
  z.strictObject({
    status,
    json: few(pointer, z.union([field.label, z.number(), z.boolean(), z.null()])),
  }),
]);
export type Matcher = z.infer<typeof matcher>;
const matchers = field.list(matcher, FENCING_LIMITS.membersPerPart);

/** A JSON Pointer into the answer's body, or one of its headers. */
const place = z.union([
  pointer,
  z.strictObject({ header: z.string().regex(/^[\w-]{1,128}$/, "must be a header's name") }),
]);
export type Place = z.infer<typeof place>;

export const answerTerms = z.strictObject({
  committed: matchers,
  moved: matchers.optional().describe("The effect did not run, because the token is old."),
  refused: matchers.optional().describe("The effect did not run, for another reason."),
  commitId: place.optional().describe("The target's id for a commit. The attempt's, by default."),
  result: few(field.label, place).optional().describe("What the caller is shown of the answer."),
});
export type AnswerTerms = z.infer<typeof answerTerms>;

export const MEANINGS = ["committed", "moved", "refused"] as const;

export const statusOf = (of: Matcher): number => (typeof of === "number" ? of : of.status);

const isSuccess = (code: number) => code < 300;

/** Says what is wrong with the lists of answers. */
export function flawInAnswers(answers: AnswerTerms): string | undefined {
  if (answers.committed.length === 0) return "committed must list at least one answer";
  if (answers.result && "httpStatus" in answers.result) return "result always has httpStatus";
  const listed = MEANINGS.flatMap((meaning) =>
    (answers[meaning] ?? []).map((one) => ({
      meaning,
      code: statusOf(one),
      bare: typeof one === "number" || Object.keys(one.json).length === 0,
    })),
  );
  for (const { meaning, code, bare } of listed) {
    if (meaning === "committed" && !isSuccess(code)) return `${code} cannot mean committed`;
    if ((code >= 300 && code < 400) || code === 408)
      return `${code} does not say whether the effect ran`;
    if (meaning !== "committed" && isSuccess(code) && bare)
      return `${code} can mean ${meaning} only with a json condition`;
    if (bare && listed.some((other) => other.code === code && other.meaning !== meaning))
      return `${code} has two meanings: give each a json condition`;
  }
  return undefined;
}
