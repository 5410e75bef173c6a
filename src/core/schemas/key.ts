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

export const keyInput = z.strictObject({
  name: field.line(LIMITS.nameChars),
  scopes: some(scope),
  prefixes: some(field.name).optional().describe("Lineage and source names must start with one."),
});
export type KeyInput = z.infer<typeof keyInput>;

export const callerInfo = z.object({
  id: z.string(),
  name: z.string(),
  scopes: z.array(z.string()),
  prefixes: z.array(z.string()).optional(),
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
