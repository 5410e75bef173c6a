import * as z from "zod";
import { addClaim } from "#claims/add.ts";
import { revalidateClaim } from "#claims/amend.ts";
import { checkClaims } from "#claims/check.ts";
import type { LookOptions } from "#claims/context.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { CLAIM_STATES } from "#claims/state.ts";
import { defineTool, type Tool } from "#shared/mcp/tool.ts";
import { proxiedFetch } from "../../io/proxy.ts";
import { offeredPredicates, parseOffered } from "./offered-predicates.ts";

/** What the operator decides, and no argument of a tool can change. */
export interface Permissions
  extends Pick<LookOptions, "cwd" | "offline" | "allowCommands" | "allowSql"> {
  write: boolean;
  allowRevalidate?: boolean;
}

const claim = z.object({
  id: z.string(),
  text: z.string(),
  state: z.enum(CLAIM_STATES),
  reason: z.string(),
  changed: z.array(z.string()).describe("The files whose change made it stale."),
});
const pinnedClaim = claim.extend({ notes: z.array(z.string()) });

const includeUncommitted = z
  .boolean()
  .optional()
  .describe("Look at the index and the work tree instead of the last commit.");

export function claimTools(permissions: Permissions): Tool[] {
  const { cwd, offline, allowCommands, allowSql, write, allowRevalidate } = permissions;
  const look = { cwd, offline, allowCommands, allowSql, fetch: proxiedFetch };

  async function withNotes(work: (options: LookOptions) => Promise<ClaimReport>) {
    const notes: string[] = [];
    return { ...(await work({ ...look, onNote: (note) => notes.push(note) })), notes };
  }

  const check = defineTool({
    name: "check_claims",
    title: "Check the repository's claims",
    description:
      "Checks every stored claim about this repository against its evidence. Rely on those that are " +
      "valid or verified. A stale claim's evidence has changed. A suspect one could not be checked.",
    readOnly: !write,
    input: z.strictObject({
      strict: z.boolean().optional().describe("Suspect claims make `ok` false too."),
      includeUncommitted,
    }),
    output: z.object({
      ok: z.boolean(),
      counts: z.record(z.string(), z.int()),
      claims: z.array(claim),
    }),
    // Stale is for good, and a model's unfinished edits are no reason for that.
    run: ({ strict, includeUncommitted }) =>
      checkClaims({ ...look, strict, includeUncommitted, write: write && !includeUncommitted }),
  });

  const add = defineTool({
    name: "add_claim",
    title: "Add a claim",
    description:
      "Stores a sentence about this repository with the conditions under which it stays true. Paths " +
      "start at the repository's root. If the sentence only names a thing, use an `_exists` condition. " +
      "Keep `_unchanged` for claims about behaviour, on as few files as you can.",
    readOnly: false,
    input: z.strictObject({
      text: z.string().describe("One sentence."),
      while: offeredPredicates(permissions).optional(),
      dependsOn: z.array(z.string()).optional().describe("Ids of claims that this one rests on."),
      source: z.string().optional().describe("Where the sentence is, such as CLAUDE.md:8."),
      confidence: z.number().min(0).max(1).optional(),
      includeUncommitted,
    }),
    output: pinnedClaim,
    run: ({ includeUncommitted, ...input }) =>
      withNotes((options) =>
        addClaim(
          { ...input, while: parseOffered(input.while ?? [], permissions) },
          { ...options, includeUncommitted },
        ),
      ),
  });

  const revalidate = defineTool({
    name: "revalidate_claim",
    title: "Revalidate a claim",
    description:
      "Says that a stale claim is true of its evidence as it is now, and pins that. Read what changed first.",
    readOnly: false,
    input: z.strictObject({
      id: z.string(),
      text: z.string().optional().describe("New words for the claim."),
      includeUncommitted,
    }),
    output: pinnedClaim,
    run: ({ id, text, includeUncommitted }) =>
      withNotes((options) => revalidateClaim(id, { ...options, text, includeUncommitted })),
  });

  if (!write) return [check];
  return allowRevalidate ? [check, add, revalidate] : [check, add];
}
