import * as z from "zod";
import { ACTIONS } from "../access.ts";
import { LIMITS } from "../limits.ts";
import * as field from "./fields.ts";

const scope = z
  .string()
  .regex(
    new RegExp(
      `^(${ACTIONS.join("|")}|(authority|adapter):${field.NAME_PATTERN.source.slice(1, -1)})$`,
    ),
    `must be one of ${ACTIONS.join(", ")}, authority:NAME, adapter:NAME`,
  );

const some = <Item extends z.ZodType>(item: Item) =>
  field.list(item, LIMITS.scopesPerKey).refine((items) => items.length > 0, "must not be empty");

export const keyInput = z
  .strictObject({
    name: field.line(LIMITS.nameChars),
    scopes: some(scope),
    prefixes: some(field.name).optional().describe("Lineage and source names must start with one."),
    readPrefixes: some(field.name)
      .optional()
      .describe("Further names, which the key may only read and pin."),
    expiresAt: field.time.optional().describe("From this moment the key is refused."),
  })
  // Whoever asks for a read-only name must not be given a key that can write to it.
  .superRefine(({ prefixes, readPrefixes = [] }, context) => {
    for (const [index, name] of readPrefixes.entries()) {
      const wider = prefixes?.find((prefix) => name.startsWith(prefix));
      if (prefixes && wider === undefined) continue;
      const message = prefixes
        ? `would not be read-only, since the prefix ${wider} covers it`
        : "would not be read-only, since a key without prefixes reaches every name";
      context.addIssue({ code: "custom", path: ["readPrefixes", index], message });
    }
  });
export type KeyInput = z.infer<typeof keyInput>;

export const callerInfo = z.object({
  id: z.string(),
  name: z.string(),
  scopes: z.array(z.string()),
  prefixes: z.array(z.string()).optional(),
  readPrefixes: z.array(z.string()).optional(),
  expiresAt: field.time.optional(),
});

export const keyInfo = callerInfo
  .extend({ createdAt: field.time, createdBy: z.string(), revokedAt: field.time.optional() })
  .meta({ id: "Key" });
export type KeyInfo = z.infer<typeof keyInfo>;

export const createdKey = z.object({
  ...keyInfo.shape,
  key: z.string().describe("Shown this once."),
});
export type CreatedKey = z.infer<typeof createdKey>;

export const keyPage = z.object({ keys: z.array(keyInfo), next: z.string().nullable() });
export type KeyPage = z.infer<typeof keyPage>;
