import type { Mention } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import { type Fault, removed } from "./kind.ts";

export interface WordRules {
  /** The word is the repository's own if the code ever had it, as with a flag. */
  useIsEnough?: boolean;
  /** Whether a word that history does not show still looks like one of this repository's. */
  looksOwn(): Promise<boolean>;
}

/** The fault of a word that the code lacks. Symbols, variables, flags and imports end here. */
export async function judgeWord(
  word: string,
  mention: Mention,
  { code, paths, shallow }: Repository,
  { useIsEnough = false, looksOwn }: WordRules,
): Promise<Fault | undefined> {
  if (await code.has(word, "code")) return undefined;
  const { weight, example, written } = mention;
  const last = await code.lastUse(word, mention, weight !== "faint" && !example);
  const respelled = await code.has(word, "variant");
  // A word that was only used here may be a library's, and as true of it as ever.
  if (last && (last.defined || (useIsEnough && !respelled && !example))) {
    const { change, successor } = last;
    const certain = !respelled || successor !== undefined;
    const suggestion =
      successor && mention.name.replace(new RegExp(`${word}(?!.*${word})`), successor);
    const replacement = certain && written === mention.name ? suggestion : undefined;
    return {
      ...removed(change, `removed it from ${change.path}`, certain),
      suggestion,
      replacement,
    };
  }
  if (last || weight === "faint" || example || respelled) return undefined;
  // The code of a submodule is not searched, so the word may be there.
  if (paths.has(".gitmodules")) return undefined;
  const [commented] = await code.filesWith(word, "comment");
  // With history at hand, a word that was only ever in comments is someone else's.
  if ((commented && !shallow) || !(weight === "firm" || (await looksOwn()))) return undefined;
  const problem = commented
    ? `is left only in a comment, in ${commented}`
    : "is nowhere in the code";
  return { certain: weight === "firm", problem };
}
