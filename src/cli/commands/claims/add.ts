import { addClaim } from "#claims/add.ts";
import { UsageError } from "../../io/errors.ts";
import { feedback } from "../../io/terminal.ts";
import { type AuthorFlags, predicatesFrom } from "./evidence.ts";
import { sourceFromRoot } from "./paths.ts";
import { printPinned } from "./show.ts";

export async function add(text: string, command: string[], flags: AuthorFlags): Promise<void> {
  const { dependsOn, confidence } = flags;
  const predicates = predicatesFrom(flags, command);
  if (predicates.length === 0 && !dependsOn) {
    throw new UsageError(
      "A claim needs evidence: give --evidence GLOB, or another predicate with --while.",
    );
  }
  const claim = {
    text,
    while: predicates,
    dependsOn,
    confidence,
    source: sourceFromRoot(flags.source),
  };
  printPinned(await addClaim(claim, { ...flags, ...feedback() }), flags);
}
