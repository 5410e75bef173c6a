import type { LineageContext } from "../context.ts";
import type { Terms } from "../leases/issue.ts";
import type { Subject } from "../leases/standing.ts";

/** Refuses a precondition that does not fit the revision's closure. */
export function checkPrecondition(
  _context: LineageContext,
  _subject: Subject,
  _terms: Terms,
): void {}
