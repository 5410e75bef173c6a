import type { Context } from "./context.ts";
import { ClaimError, messageOf } from "./errors.ts";
import type { Files, Origin } from "./files.ts";
import { definitionOf, type Predicate } from "./predicates/index.ts";
import { fieldsOf } from "./text.ts";
import { combine, unknown, type Verdict } from "./verdict.ts";

export function originOf(predicate: Predicate): Origin {
  const { commit, uncommitted, untracked } = fieldsOf(
    "pin" in predicate ? predicate.pin : undefined,
  );
  return {
    commit: typeof commit === "string" ? commit : undefined,
    uncommitted: uncommitted ? true : undefined,
    untracked: untracked ? true : undefined,
  };
}

export const viewing = (context: Context, files: Files): Context => ({
  ...context,
  files: async () => files,
});

/** The verdict in the context's own view of the files. Failing to look is UNKNOWN. */
export async function checkView(predicate: Predicate, context: Context): Promise<Verdict> {
  try {
    const verdict = await definitionOf(predicate).check(predicate, context);
    return verdict.result === "FAIL" ? { ...verdict, since: originOf(predicate).commit } : verdict;
  } catch (error) {
    return unknown(messageOf(error));
  }
}

/** Evaluates one predicate. It never throws. */
export async function checkPredicate(predicate: Predicate, context: Context): Promise<Verdict> {
  let verdict = await checkView(predicate, context);
  if (definitionOf(predicate).follows !== "files") return verdict;
  try {
    const staged = context.options.includeUncommitted && (await context.uncommitted()).staged;
    if (staged && verdict.result !== "FAIL") {
      verdict = combine([verdict, await checkView(predicate, viewing(context, staged))]);
    }
    if (verdict.result !== "FAIL" || !originOf(predicate).uncommitted) return verdict;
    // Evidence pinned from the work tree is ahead of git, which is no change until it is dropped.
    const work = await checkView(predicate, viewing(context, (await context.uncommitted()).work));
    if (work.result !== "PASS") return verdict;
    return unknown("it was pinned from work that is not committed yet: commit that work");
  } catch (error) {
    return combine([verdict, unknown(messageOf(error))]);
  }
}

async function pinsFromWorkTree(predicate: Predicate, context: Context): Promise<boolean> {
  const definition = definitionOf(predicate);
  if (context.options.includeUncommitted || definition.follows !== "files") return false;
  try {
    await definition.pin?.(predicate, viewing(context, (await context.uncommitted()).work));
    return true;
  } catch {
    return false;
  }
}

/** Pins the evidence as it is now, dropping any earlier pin. */
export async function pinPredicate(predicate: Predicate, context: Context): Promise<Predicate> {
  try {
    return (await definitionOf(predicate).pin?.(predicate, context)) ?? predicate;
  } catch (error) {
    const why = (await pinsFromWorkTree(predicate, context))
      ? "its evidence has no commit yet. Commit it, or use --include-uncommitted"
      : messageOf(error);
    throw new ClaimError("evidence_unusable", `Cannot pin ${predicate.type}: ${why}.`);
  }
}

/** Warns of pins that the next commit, or another clone, will find stale. */
export async function noteFragile(predicates: readonly Predicate[], context: Context) {
  const { onNote, includeUncommitted } = context.options;
  if (!onNote || !context.git.isRepository) return;
  for (const predicate of predicates) {
    const { commit, untracked } = originOf(predicate);
    if (untracked) {
      const evidence = definitionOf(predicate).describe(predicate);
      onNote(`${evidence} is not committed, so the claim is stale in any clone that lacks it.`);
    }
    const view = commit && !includeUncommitted && (await context.uncommitted().catch(() => {}));
    const verdict = view ? await checkView(predicate, viewing(context, view.work)) : undefined;
    if (verdict?.result !== "FAIL") continue;
    const advice = "to pin it instead, revalidate with --include-uncommitted";
    onNote(
      `HEAD was pinned, but in your work tree ${verdict.reason}. Committing that makes the claim stale: ${advice}.`,
    );
  }
}
