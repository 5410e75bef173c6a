import * as z from "zod/mini";
import { DIGEST_PATTERN } from "#core/digest.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";

const OUTSIDE = /^!?(\/|[a-z]:[\\/])|(^!?|[\\/])(\.\.|\.git)([\\/]|$)|\0/i;
const UNTIDY = /(^!?|\/)\.?(\/|$)/;

export const words = (maxChars: number = CLAIM_LIMITS.pathChars) =>
  z.string().check(z.regex(/\S/, "must not be empty"), z.maxLength(maxChars));

/** `./src//auth/` is `src/auth`, and the root is everything. */
function tidy(path: string): string {
  if (!UNTIDY.test(path) || OUTSIDE.test(path) || path === "") return path;
  if (path.startsWith("!")) return `!${tidy(path.slice(1))}`;
  const names = path.split("/").filter((name) => name !== "" && name !== ".");
  if (path.endsWith("/") && names.at(-1)?.includes("*")) names.push("**");
  return names.join("/") || "**";
}

/** A path or glob from the repository's root. */
export const path = z.string().check(
  z.overwrite(tidy),
  z.minLength(1, "must not be empty"),
  z.maxLength(CLAIM_LIMITS.pathChars),
  z.refine((text) => !OUTSIDE.test(text), "must be a relative path that stays in the repository"),
  z.refine(
    (text) => (text.match(/\*+|\{/g)?.length ?? 0) <= CLAIM_LIMITS.wildcards,
    `must have at most ${CLAIM_LIMITS.wildcards} wildcards`,
  ),
);

/** One path or glob. Alone, a leading `!` would leave nothing to match. */
export const onePath = path.check(
  z.refine((text) => !text.startsWith("!"), "must not start with !"),
);

/** Paths and globs, of which those led by `!` leave files out. */
export const paths = z.array(path).check(
  z.maxLength(CLAIM_LIMITS.paths),
  z.refine((all) => all.some((each) => !each.startsWith("!")), "must select something"),
);

export const claimId = z
  .string()
  .check(z.regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be 1 to 64 of a-z, 0-9, _ and -"));

export const digestText = z.string().check(z.regex(DIGEST_PATTERN, "must be a sha256: digest"));
export const commitId = z
  .string()
  .check(z.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a full commit id"));
export const timeoutMs = z.int().check(z.minimum(1), z.maximum(CLAIM_LIMITS.timeoutMs));

/** The fields that every pin on files has. */
export const origin = {
  commit: z.optional(commitId),
  uncommitted: z.optional(z.literal(true)),
  untracked: z.optional(z.literal(true)),
};
