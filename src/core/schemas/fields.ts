import * as z from "zod";
import { assertJson, JsonError } from "../json.ts";
import { DIGEST_PATTERN, LIMITS } from "../limits.ts";

/** One line of a caller's own text. */
export const line = (maxChars: number) =>
  z
    .string()
    .min(1, "must not be empty")
    .max(maxChars, `is longer than the limit of ${maxChars} characters`)
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is refused
    .regex(/^[^\x00-\x1f\x7f]*$/, "must not hold control characters");

export const NAME_PATTERN = new RegExp(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,${LIMITS.nameChars - 1}}$`);

/** The name of a lineage, a source, an authority or an adapter. */
export const name = z
  .string()
  .regex(
    NAME_PATTERN,
    `must be 1 to ${LIMITS.nameChars} of A-Z a-z 0-9 . _ - :, starting with a letter or digit`,
  );

export const label = line(LIMITS.keyChars);

/** A fact's key or an artifact's id. URLs drop the segments `.` and `..`, so they could not be read back. */
export const key = label.refine((text) => text !== "." && text !== "..", "must not be . or ..");

export const version = line(LIMITS.versionChars);
/** A version as a caller sends it. A whole number stands for its digits. */
export const givenVersion = z.union([version, z.int().transform(String)]);
export const target = line(LIMITS.targetChars);
export const note = z
  .string()
  .min(1)
  .max(LIMITS.noteChars, `is longer than the limit of ${LIMITS.noteChars} characters`);
export const digestText = z
  .string()
  .regex(DIGEST_PATTERN, "must be sha256: and 64 lower-case hex digits");
export const time = z.iso
  .datetime({
    offset: true,
    error: "must be an RFC 3339 time with an offset",
    abort: true,
  })
  // Answers give times in UTC, where an offset could carry one out of the years that RFC 3339 can write.
  .refine(
    (text) => !/^(0000|9999)/.test(text) || /^\d/.test(new Date(text).toISOString()),
    "must fall in the years 0000 to 9999 in UTC",
  );
export const count = z.int().min(0);
export const ordinal = z.int().min(1);
export const durationMs = (maxMs: number) =>
  z.int().min(1).max(maxMs, `is above the limit of ${maxMs} ms`);

const encoder = new TextEncoder();

function troubleWith(value: unknown): string | undefined {
  if (value === undefined) return "is required";
  try {
    assertJson(value);
  } catch (error) {
    if (error instanceof JsonError) return error.message;
    throw error;
  }
  const text = JSON.stringify(value);
  // A UTF-16 unit takes at most three bytes, so most values need no encoding to be measured.
  const fits =
    text.length * 3 <= LIMITS.valueBytes || encoder.encode(text).length <= LIMITS.valueBytes;
  return fits ? undefined : `is larger than the limit of ${LIMITS.valueBytes} bytes`;
}

function checkJson(value: unknown, context: z.RefinementCtx): void {
  const message = troubleWith(value);
  if (message) context.addIssue({ code: "custom", message });
}

/** A value, a payload or an effect: any JSON within the limits. */
export const jsonValue = z.unknown().superRefine(checkJson);
/** As {@link jsonValue}, for code that goes on to use it as `Json`. */
export const usedJson = z.any().superRefine(checkJson);

/** An array whose length is checked first, so that a huge one is refused without a look at its items. */
export const list = <Item extends z.ZodType>(item: Item, maxItems: number) =>
  z.preprocess((value, context) => {
    if (!Array.isArray(value) || value.length <= maxItems) return value;
    context.addIssue({ code: "custom", message: `has more than the limit of ${maxItems} items` });
    return [];
  }, z.array(item).max(maxItems));

/** A whole number in a path or a query. */
export const numeral = (schema: z.ZodInt) =>
  z.preprocess(
    (text) => (typeof text === "string" && /^\d+$/.test(text) ? Number(text) : text),
    schema,
  );

export const pageSize = numeral(
  ordinal.max(LIMITS.pageItems, `is above the limit of ${LIMITS.pageItems}`),
);

/** Paging by position. An answer's `next` is the following request's `after`, or null at the end. */
export const pageQuery = z.strictObject({
  after: numeral(count).optional(),
  limit: pageSize.optional(),
});
export type PageQuery = z.infer<typeof pageQuery>;

export const nextPosition = count.nullable();
export const unaskedDatabases = z
  .array(ordinal)
  .optional()
  .describe(
    "Set if some of history's databases could not be asked. The page lacks what they hold.",
  );
export const empty = z.strictObject({});
export const actor = z.object({ id: z.string(), name: z.string() });
export type Actor = z.infer<typeof actor>;
