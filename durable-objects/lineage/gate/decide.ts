import type { Case, Reason } from "./case.ts";
import { firstReason } from "./gate-order.ts";

/**
 * Proof that a case passed every check. Whatever record.ts allows, it allows only for a pass. The
 * class is exported as a type alone and its field is private, so only {@link decide} can make one.
 */
class Pass<Passed extends Case> {
  readonly reason = undefined;
  readonly #passed: Passed;

  constructor(passed: Passed) {
    this.#passed = passed;
  }

  static caseOf<Passed extends Case>(pass: Pass<Passed>): Passed {
    return pass.#passed;
  }
}

export type { Pass };

/** The case that a pass was given for. It throws on anything that is not a pass. */
export const caseOf = Pass.caseOf;

/** A case that failed a check. */
export interface Denied<Failed> {
  reason: Reason;
  failed: Failed;
}

/** The one decision behind every allow. It reads nothing but its argument, and writes nothing. */
export function decide<Of extends Case>(of: Of): Pass<Of> | Denied<Of> {
  const reason = firstReason(of);
  return reason ? { reason, failed: of } : new Pass(of);
}
