import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { type LookOptions, withContext } from "./context.ts";
import { ClaimError, messageOf } from "./errors.ts";
import { parsePredicates } from "./input.ts";
import { checkPredicate, pinPredicate } from "./look.ts";
import type { Predicate } from "./predicates/index.ts";
import { combine, unknown, type Verdict } from "./verdict.ts";

/**
 * Pins predicates without a store, for a fact that is kept elsewhere. The result is plain JSON.
 * Evidence that matches nothing, or that fails already, is refused.
 *
 * @example const pinned = await pinPredicates([{ type: "dependency_version", package: "zod" }]);
 */
export async function pinPredicates(
  predicates: readonly Predicate[],
  options: LookOptions = {},
): Promise<Predicate[]> {
  const parsed = parsePredicates(predicates);
  if (parsed.length === 0) throw new ClaimError("invalid_claim", "Give at least one predicate.");
  return withContext(options, (context) =>
    inPool(parsed, CLAIM_LIMITS.localChecks, async (predicate) => {
      const pinned = await pinPredicate(predicate, context);
      const { result, reason } = await checkPredicate(pinned, context);
      if (result !== "FAIL") return pinned;
      throw new ClaimError("evidence_unusable", `${pinned.type} does not hold now: ${reason}.`);
    }),
  );
}

/**
 * Evaluates groups of pinned predicates against one view of the repository, and gives a verdict
 * for each group. A group that is empty, malformed or unpinned is UNKNOWN.
 *
 * @example const [verdict] = await evaluatePredicates([pinned]); // verdict.result is "PASS"
 */
export function evaluatePredicates(
  groups: readonly (readonly Predicate[])[],
  options: LookOptions = {},
): Promise<Verdict[]> {
  return withContext(options, (context) =>
    inPool(groups, CLAIM_LIMITS.localChecks, async (group) => {
      try {
        const checks = parsePredicates(group).map((predicate) =>
          checkPredicate(predicate, context),
        );
        return combine(await Promise.all(checks));
      } catch (error) {
        return unknown(messageOf(error));
      }
    }),
  );
}
