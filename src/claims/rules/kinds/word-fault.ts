import type { Mention } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import { partsOf } from "../repository/spelling.ts";
import { type Fault, removed } from "./kind.ts";

export interface WordRules {
  /** The word is the repository's own if the code ever had it, as with a flag. */
  useIsEnough?: boolean;
  /** Whether to read all of the old code. By default, only for a word that is plainly a name. */
  thorough?: boolean;
  /** Whether a word that history does not show still looks like one of this repository's. */
  looksOwn(): Promise<boolean>;
}

/** Whether the name's sentence has another in inline code that is like it, and that the code has. */
export async function hasLiveSibling(
  { sentence }: Mention,
  { code }: Repository,
  isLike: (other: string) => boolean,
): Promise<boolean> {
  const others = sentence.spans.flatMap(({ kind, value }) =>
    kind === "code" ? (value.match(/[\w-]+/g) ?? []) : [],
  );
  for (const other of others.filter(isLike)) {
    if (await code.has(other.replace(/^--/, ""), "code")) return true;
  }
  return false;
}

/** The fault of a word that the code lacks. Symbols, variables, flags and imports end here. */
export async function judgeWord(
  word: string,
  mention: Mention,
  { code, past, paths, shallow }: Repository,
  { useIsEnough = false, thorough, looksOwn }: WordRules,
): Promise<Fault | undefined> {
  if (await code.has(word, "code")) return undefined;
  const { weight, example, written } = mention;
  const last = await code.lastUse(word, mention, thorough ?? (weight !== "faint" && !example));
  const respelled = await code.has(word, "variant");
  // A word that was only used here may be a library's, and as true of it as ever.
  if (last && (last.defined || (useIsEnough && !respelled && !example))) {
    const { change, successor } = last;
    // A word that was gone before the rule was written may only happen to be spelled the same.
    const weak = weight === "faint" || example || !last.defined;
    const mayBeChance = weak && change.age > (await past.writtenAt(mention));
    if (mayBeChance && partsOf(word).length < 2) return undefined;
    const certain = successor !== undefined || !(respelled || (mayBeChance && !last.defined));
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
