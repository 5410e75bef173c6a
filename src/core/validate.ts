import type * as z from "zod";
import { Refusal } from "./problem.ts";

const NAMED_ERRORS = 10;
const NAME_CHARS = 64;
/** A large body can hold a million faults, and listing them all takes more memory than an isolate has. */
const FULLY_CHECKED_CHARS = 16_384;
const UNTIL_FIRST_FAULT = { abortEarly: true, reportInput: false };

interface FieldError {
  field: string;
  message: string;
}

/** Parses input, or refuses it with the name of each field that is wrong. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  whole = "body",
): z.infer<Schema> {
  const result = schema.safeParse(input, UNTIL_FIRST_FAULT);
  if (result.success) return result.data;
  const small = JSON.stringify(input ?? null).length <= FULLY_CHECKED_CHARS;
  const { issues } = (small && schema.safeParse(input).error) || result.error;
  const errors = issues
    .slice(0, NAMED_ERRORS)
    .flatMap((issue) => explain(issue, []))
    .slice(0, NAMED_ERRORS)
    .map(({ field, message }) => ({ field: field || whole, message }));
  const detail = errors.map(({ field, message }) => `${field}: ${message}`).join("; ");
  throw new Refusal("invalid_request", `${detail}.`, { errors });
}

function explain(issue: z.core.$ZodIssue, within: PropertyKey[]): FieldError[] {
  const path = [...within, ...issue.path];
  const name = (...more: string[]) =>
    [...path, ...more].map((part) => String(part).slice(0, NAME_CHARS)).join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys
      .slice(0, NAMED_ERRORS)
      .map((key) => ({ field: name(key), message: "is not a known field" }));
  }
  if (issue.code === "invalid_union") {
    // The form with the fewest faults is the one that was meant.
    const [closest] = issue.errors
      .map((form) => form.flatMap((inner) => explain(inner, path)))
      .sort((a, b) => a.length - b.length);
    if (closest?.length) return closest;
  }
  const missing = issue.code === "invalid_type" && issue.message.endsWith("received undefined");
  return [{ field: name(), message: missing ? "is required" : issue.message }];
}
