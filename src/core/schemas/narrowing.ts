import * as z from "zod";
import { NARROWING_LIMITS } from "../limits.ts";
import * as field from "./fields.ts";

const { pointers, pointerChars, expressionChars } = NARROWING_LIMITS;

export const pointer = z
  .string()
  .max(pointerChars, `is longer than the limit of ${pointerChars} characters`)
  .regex(
    /^\/([^~]|~[01])*$/,
    'must be a JSON Pointer such as "/items/*/price", with ~0 for ~ and ~1 for / in a name',
  );

/** The members that narrow a pin. Check an object that has them with {@link checkNarrowing}. */
export const narrowingShape = {
  fields: field
    .list(pointer, pointers)
    .optional()
    .describe("The pin holds while these parts equal what was read. `*` is every element."),
  except: field
    .list(pointer, pointers)
    .optional()
    .describe("The pin holds while all but these parts equal what was read."),
  while: z
    .string()
    .min(1, "must not be empty")
    .max(expressionChars, `is longer than the limit of ${expressionChars} characters`)
    .optional()
    .describe("The pin holds while this CEL condition over `value` and `pinned` is true."),
};

/** What a pin used of its fact. With none of the three, the pin is on the whole fact. */
export interface Narrowing {
  fields?: string[] | undefined;
  except?: string[] | undefined;
  while?: string | undefined;
}

/** For `superRefine`. The condition is checked apart, by `requireNarrowing`, which loads CEL. */
export function checkNarrowing({ fields, except }: Narrowing, context: z.RefinementCtx): void {
  const refuse = (path: string, message: string) =>
    context.addIssue({ code: "custom", path: [path], message });
  if (fields?.length === 0) refuse("fields", "must name a part, or the pin would hold for ever");
  if (fields && except) refuse("except", "does not go with fields: send one or the other");
}

export const narrowing = z.strictObject(narrowingShape).superRefine(checkNarrowing);

/** What history, and any reader of the lineage, is told of a narrow pin. */
export const narrowingSummary = z.object({
  narrowing: z.string().optional().describe("The digest of the narrowing. A whole pin has none."),
  fields: z.array(z.string()).optional(),
  except: z.array(z.string()).optional(),
  whileDigest: z.string().optional(),
});
export type NarrowingSummary = z.infer<typeof narrowingSummary>;

/** Why a narrow pin does not hold. */
export const FAILURES = [
  "parts_differ",
  "field_absent",
  "condition_false",
  "condition_failed",
  "over_budget",
  "no_value",
] as const;
export type Failure = (typeof FAILURES)[number];

export const difference = z
  .object({
    path: z.string().describe("A JSON Pointer."),
    from: z.any().optional().describe("Left out if the part was added."),
    to: z.any().optional().describe("Left out if the part was removed."),
    cut: z.literal(true).optional().describe("A long side is given as the start of its text."),
  })
  .meta({ id: "Difference" });
export type Difference = z.infer<typeof difference>;
