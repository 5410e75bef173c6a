export { addClaim, initStore } from "./add.ts";
export { type ClaimChanges, invalidateClaim, revalidateClaim, supersedeClaim } from "./amend.ts";
export { evaluatePredicates, pinPredicates } from "./bindings.ts";
export { type CheckOptions, type CheckReport, checkClaims } from "./check.ts";
export type { LookOptions } from "./context.ts";
export { ClaimError, type ClaimErrorCode } from "./errors.ts";
export type { ClaimReport } from "./evaluate.ts";
export { exportClaims, exportInterventions, type Intervention } from "./export.ts";
export { type ImportReport, importClaims } from "./import.ts";
export { type ClaimInput, parsePredicates, predicateJsonSchema } from "./input.ts";
export { listClaims, showClaim } from "./list.ts";
export {
  describePredicate,
  listPredicates,
  type Predicate,
  type PredicateType,
} from "./predicates/index.ts";
export type { FixReport } from "./rules/fix.ts";
export { checkRules, fixRules, renderRules, scanRules } from "./rules/index.ts";
export type { Proposal, ScanOptions, ScanReport } from "./rules/propose.ts";
export type { Rendering } from "./rules/render.ts";
export type { RulesCheckOptions, RulesReport, VanishedName } from "./rules/vanished.ts";
export { CLAIM_STATES, type ClaimState, nextState } from "./state.ts";
export type { Source } from "./store/record.ts";
export type { Result, Verdict } from "./verdict.ts";
