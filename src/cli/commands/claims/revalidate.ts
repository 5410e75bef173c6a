import { revalidateClaim } from "#claims/amend.ts";
import { showClaim } from "#claims/list.ts";
import { feedback } from "../../io/terminal.ts";
import { type AuthorFlags, predicatesFrom } from "./evidence.ts";
import { sourceFromRoot } from "./paths.ts";
import { printPinned } from "./show.ts";

export async function revalidate(
  id: string,
  command: string[],
  flags: AuthorFlags & { text?: string },
) {
  const given = predicatesFrom(flags, command);
  // A new deadline alone must not drop the rest of the evidence.
  const onlyDeadline = given.length > 0 && given.every(({ type }) => type === "expires_at");
  const kept = onlyDeadline ? showClaim(id).while.filter(({ type }) => type !== "expires_at") : [];
  const predicates = given.length > 0 ? [...kept, ...given] : undefined;
  const source = sourceFromRoot(flags.source);
  printPinned(
    await revalidateClaim(id, { ...flags, ...feedback(), while: predicates, source }),
    flags,
  );
}
