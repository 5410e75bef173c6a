import * as z from "zod";

export const preconditionInput = z.strictObject({});
export type PreconditionInput = z.infer<typeof preconditionInput>;

/** A precondition as a lease keeps it: with the token's digest, never the token. */
export const boundPrecondition = z.object({});
export type BoundPrecondition = z.infer<typeof boundPrecondition>;
