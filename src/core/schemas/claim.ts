import * as z from "zod";
import { LIMITS } from "../limits.ts";
import * as field from "./fields.ts";

export const claimRef = z.strictObject({
  id: field.label.describe("Without `claim/`."),
  revision: field.ordinal.optional().describe("Left out, the latest."),
});
export type ClaimRef = z.infer<typeof claimRef>;

/** What a change or a suspect fact says of the synced claim that it belongs to. */
export const claimNote = z
  .object({
    ...claimRef.shape,
    why: z.string().optional().describe("Why it does not hold, with the files that changed."),
    text: z.string().optional().describe("Only for a key with `read`, and never stored."),
  })
  .meta({ id: "ClaimNote" });
export type ClaimNote = z.infer<typeof claimNote>;

export const claimsInput = z.strictObject({
  claims: field.list(claimRef, LIMITS.defaultPageItems),
});
export type ClaimsInput = z.infer<typeof claimsInput>;

export const claimTexts = z.object({
  texts: z.array(z.string().nullable()).describe("In the order asked. Null where there is none."),
});
export type ClaimTexts = z.infer<typeof claimTexts>;
