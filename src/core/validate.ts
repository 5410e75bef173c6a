import * as z from "zod";
import { Refusal } from "./problem.ts";

const NAMED_ERRORS = 10;
const NAME_CHARS = 64;
/** A large body can hold a million faults, and listing them all takes more memory than an isolate has. */
const FULLY_CHECKED_CHARS = 16_384;
const UNTIL_FIRST_FAULT = { abortEarly: true, reportInput: false };
const UNKNOWN = "is not a known field";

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
  if (dropNulls(schema, input)) return validate(schema, input, whole);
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

/**
 * Many languages send null for a field that is not set. This takes such nulls out of the input, in
 * place, and leaves those that a field accepts.
 *
 * @returns Whether there were any.
 */
function dropNulls(schema: z.core.$ZodType, input: unknown): boolean {
  if (typeof input !== "object" || input === null) return false;
  const inAny = (pairs: [z.core.$ZodType, unknown][]) =>
    pairs.filter(([part, value]) => dropNulls(part, value)).length > 0;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable)
    return dropNulls(schema.unwrap(), input);
  if (schema instanceof z.ZodPipe)
    return inAny([
      [schema.in, input],
      [schema.out, input],
    ]);
  if (schema instanceof z.ZodUnion)
    return dropOtherForms(schema, input) || inAny(schema.options.map((form) => [form, input]));
  if (schema instanceof z.ZodArray)
    return Array.isArray(input) && inAny(input.map((item) => [schema.element, item]));
  if (!(schema instanceof z.ZodObject)) return false;
  const fields = Object.entries<z.core.$ZodType>(schema.shape);
  const unset = fields.filter(
    ([name, part]) =>
      Reflect.get(input, name) === null &&
      (part instanceof z.ZodOptional || part instanceof z.ZodDefault) &&
      !z.safeParse(part, null).success,
  );
  for (const [name] of unset) Reflect.deleteProperty(input, name);
  return inAny(fields.map(([name, part]) => [part, Reflect.get(input, name)])) || unset.length > 0;
}

/** One record type may stand for every form of a union, with null in the fields of the other forms. */
function dropOtherForms({ options }: z.ZodUnion, input: object): boolean {
  const fields = options.flatMap((form) =>
    form instanceof z.ZodObject ? Object.entries<z.core.$ZodType>(form.shape) : [],
  );
  const nulls = fields.filter(([name]) => Reflect.get(input, name) === null);
  const meant = nulls.filter(([, part]) => z.safeParse(part, null).success).map(([name]) => name);
  const unset = nulls.filter(([name]) => !meant.includes(name));
  for (const [name] of unset) Reflect.deleteProperty(input, name);
  return unset.length > 0;
}

function explain(issue: z.core.$ZodIssue, within: PropertyKey[]): FieldError[] {
  const path = [...within, ...issue.path];
  const name = (...more: string[]) =>
    [...path, ...more].map((part) => String(part).slice(0, NAME_CHARS)).join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.slice(0, NAMED_ERRORS).map((key) => ({ field: name(key), message: UNKNOWN }));
  }
  if (issue.code === "invalid_union") {
    // The form with the fewest faults is the one that was meant.
    const [closest] = issue.errors
      .map((form) => form.flatMap((inner) => explain(inner, path)))
      .sort((a, b) => a.length - b.length);
    const ofOtherForm = fieldsOfSomeForms(issue.errors).map((key) => name(key));
    const mixed = "cannot be given together with the other fields";
    if (closest?.length)
      return closest.map((one) =>
        ofOtherForm.includes(one.field) && one.message === UNKNOWN
          ? { ...one, message: mixed }
          : one,
      );
  }
  const missing = issue.code === "invalid_type" && issue.message.endsWith("received undefined");
  return [{ field: name(), message: missing ? "is required" : issue.message }];
}

/** The fields that one form of a union does not know, and another does. */
function fieldsOfSomeForms(forms: z.core.$ZodIssue[][]): string[] {
  const unknown = forms
    .flat()
    .flatMap((one) =>
      one.code === "unrecognized_keys" && one.path.length === 0 ? [one.keys] : [],
    );
  const sets = unknown.map((keys) => new Set(keys));
  return unknown
    .flatMap((keys) => keys.slice(0, NAMED_ERRORS))
    .filter((key) => sets.some((keys) => !keys.has(key)));
}
