import * as z from "zod/mini";
import { assertJson } from "#core/json.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { ClaimError, messageOf } from "./errors.ts";
import { claimId, words } from "./predicates/fields.ts";
import { type Predicate, predicateSchema } from "./predicates/index.ts";
import { authored, parseWith, sourceSchema } from "./store/record.ts";

const predicates = z.array(predicateSchema).check(z.maxLength(CLAIM_LIMITS.predicates));

const inputSchema = z
  .strictObject({
    /** Default: a random one. */
    id: z.optional(claimId),
    ...authored,
    /** `CLAUDE.md:8`, or any other words on where the claim came from. */
    source: z.optional(z.union([words(), sourceSchema])),
    while: z.optional(predicates),
    /** Ids, or unique prefixes of them. */
    dependsOn: z.optional(z.array(words()).check(z.maxLength(CLAIM_LIMITS.dependencies))),
    /** Only what an export carries: a claim that was broken stays broken. */
    state: z.optional(z.enum(["stale", "invalidated", "superseded"])),
    reason: z.optional(z.string()),
  })
  .check(
    z.refine(
      (claim) => Boolean(claim.while?.length || claim.dependsOn?.length),
      "a claim needs evidence: a predicate in while, or a claim in dependsOn",
    ),
  );

/** A claim as its author writes it. One line of an import has this form. */
export type ClaimInput = z.infer<typeof inputSchema>;

function parseInput<T>(schema: z.ZodMiniType<T>, value: unknown, what: string): T {
  try {
    assertJson(value);
    return parseWith(schema, value);
  } catch (error) {
    throw new ClaimError("invalid_claim", `${what} is refused: ${messageOf(error)}`);
  }
}

export const parseClaim = (value: unknown) => parseInput(inputSchema, value, "The claim");

/**
 * Checks that a value is a list of predicates, as one read from a database or a model should be.
 *
 * @example parsePredicates([{ type: "file_exists", path: "go.mod" }])
 */
export const parsePredicates = (value: unknown): Predicate[] =>
  parseInput(predicates, value, "A predicate");

/**
 * The JSON Schema of one predicate, for a tool definition.
 *
 * @example const tool = { inputSchema: { type: "array", items: predicateJsonSchema() } };
 */
export const predicateJsonSchema = (): Record<string, unknown> =>
  z.toJSONSchema(predicateSchema, { io: "input" });
