import * as z from "zod";
import { FENCING_LIMITS } from "../limits.ts";
import * as field from "./fields.ts";
import { factRef } from "./observation.ts";

/** Those that keep the wire profile's rules, and so can earn a receipt. */
export const FENCED_MECHANISMS = ["http_etag", "custom"] as const;
export const MECHANISMS = [...FENCED_MECHANISMS, "ordinary"] as const;
export const REPLAY_ASSURANCES = ["deduplicated", "one_shot", "unknown"] as const;

export const token = field
  .line(FENCING_LIMITS.tokenChars)
  .describe(
    "The target's version of the record. For the wire profile, a strong ETag with its quotes.",
  );

export const preconditionInput = z.strictObject({
  adapter: field.name,
  token,
  protects: field
    .list(factRef, FENCING_LIMITS.factsPerTarget)
    .optional()
    .describe("By default, every fact of the closure that the adapter protects at this target."),
  mechanism: z.enum(MECHANISMS).optional().describe("Refuse the lease unless the adapter has it."),
  replay: z.enum(REPLAY_ASSURANCES).optional().describe("Likewise."),
});
export type PreconditionInput = z.infer<typeof preconditionInput>;

/** A precondition as a lease keeps it: with the token's digest, never the token. */
export const boundPrecondition = z
  .object({
    adapter: z.string(),
    runsIn: z.enum(["service", "client"]),
    mechanism: z.enum(MECHANISMS),
    replay: z.enum(REPLAY_ASSURANCES),
    remembersForMs: z.int(),
    tokenDigest: z.string(),
    templateDigest: z.string().optional().describe("Of an ordinary adapter's `request`."),
    protects: z.array(factRef),
    versionedFacts: z.array(factRef).optional().describe("Facts whose version the token must be."),
    coverage: z.enum(["full", "partial"]),
    unprotectedCount: field.count.describe("Facts of the closure that the token does not protect."),
  })
  .meta({ id: "Precondition" });
export type BoundPrecondition = z.infer<typeof boundPrecondition>;
