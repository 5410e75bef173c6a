import * as z from "zod";
import { LIMITS, NARROWING_LIMITS, SOURCE_LIMITS } from "../limits.ts";
import * as field from "./fields.ts";

const { expressionChars } = NARROWING_LIMITS;
const expression = z
  .string()
  .min(1, "must not be empty")
  .max(expressionChars, `is longer than the limit of ${expressionChars} characters`);
const template = field.line(LIMITS.keyChars);

/** How one kind of a sender's events bears on a fact. */
export const mappingEntry = z
  .strictObject({
    when: expression.optional().describe("CEL over `event` and `topic`. Left out, every event."),
    key: template.describe("A template, such as `order:{event.id}`."),
    value: expression.optional().describe("CEL over `event`."),
    version: template.optional().describe("A template. Left out, it is made from the value."),
    time: expression.optional().describe("CEL over `event`: when the fact changed."),
    status: z
      .enum(["revoked", "suspect"])
      .optional()
      .describe(
        "In place of a value: the thing is gone, or has changed in a way that is not told.",
      ),
  })
  .superRefine((entry, context) => {
    const refuse = (path: string, message: string) =>
      context.addIssue({ code: "custom", path: [path], message });
    for (const name of entry.status ? (["value", "version"] as const) : []) {
      if (entry[name] !== undefined) refuse(name, "does not go with a status");
    }
    if (entry.status) return;
    if (entry.value === undefined) refuse("value", "is required, unless a status is given");
    else if (entry.time === undefined)
      refuse(
        "time",
        "is required with a value. For events that have no date, use the status suspect",
      );
  })
  .meta({ id: "MappingEntry" });
export type MappingEntry = z.infer<typeof mappingEntry>;

export const mapping = field
  .list(mappingEntry, SOURCE_LIMITS.mappingEntries)
  .refine((entries) => entries.length > 0, "needs at least one entry")
  .refine(
    (entries) => JSON.stringify(entries).length <= SOURCE_LIMITS.mappingChars,
    `is longer than the limit of ${SOURCE_LIMITS.mappingChars} characters`,
  );
export type Mapping = MappingEntry[];
