import type { Command } from "commander";
import { addClaim, initStore } from "#claims/add.ts";
import { revalidateClaim } from "#claims/amend.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { showClaim } from "#claims/list.ts";
import { UsageError } from "../../io/errors.ts";
import type { SharedOptions } from "../../io/options.ts";
import { feedback, labelled, print, show } from "../../io/output.ts";
import { type AuthorFlags, authoring, predicatesFrom } from "./evidence.ts";
import { headline } from "./explain.ts";
import { sourceFromRoot } from "./paths.ts";
import { evidenceOf } from "./show.ts";

export function initCommand(command: Command): void {
  command.description("make the claim store, .stillholds/, at the repository's root").action(init);
}

export function addCommand(command: Command): void {
  authoring(command)
    .arguments("<text> [command...]")
    .description("store a claim and pin its evidence")
    .action(add);
}

export function revalidateCommand(command: Command): void {
  authoring(command)
    .arguments("<id> [command...]")
    .description("say that a claim is true, and pin it anew")
    .option("--text <text>", "reword the claim")
    .action(revalidate);
}

async function add(text: string, command: string[], flags: AuthorFlags): Promise<void> {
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

async function revalidate(id: string, command: string[], flags: AuthorFlags & { text?: string }) {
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

function init(): void {
  const { root, created } = initStore();
  const store = `${root}/.stillholds/`;
  const next = `Next: stillholds scan-rules, or stillholds add "…" --evidence 'GLOB'`;
  print(
    created ? [`Made ${store}. Commit it with your code.`, next] : [`${store} is there already.`],
  );
}

/** Shows what was really pinned, which can differ from what was typed once paths are resolved. */
function printPinned(claim: ClaimReport, options: SharedOptions): void {
  show(options, { id: claim.id, state: claim.state }, () => [
    headline(claim),
    ...evidenceOf(showClaim(claim.id)),
    ...labelled([["why", claim.state === "suspect" && claim.reason]]),
  ]);
}
