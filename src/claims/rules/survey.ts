import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import type { Files } from "../files.ts";
import { checkView, pinPredicate } from "../look.ts";
import type { Predicate } from "../predicates/index.ts";
import type { KindedMention } from "./reading/mentions.ts";
import { TO_BE_MADE } from "./reading/wording.ts";
import { Repository } from "./repository/repository.ts";

/** Indexes one view of the files for the names that will be asked about. */
export async function survey(
  mentions: readonly KindedMention[],
  files: Files,
  { git, options }: Context,
  { base, proposing }: { base?: string; proposing?: boolean },
): Promise<Repository> {
  const wordsOf = (mention: KindedMention) => mention.kind.words?.(mention) ?? [];
  const located = mentions.filter(
    (each) => each.kind.locates?.(each) || (proposing && each.kind.noun !== "path"),
  );
  // A clone without old contents would fetch them one by one, so it is treated as having no history.
  const filters = git.run(["config", "--get-regexp", "^remote\\..*\\.partialclonefilter$"], {
    accept: [0, 1],
  });
  const [shallow, hollow] = await Promise.all([
    git.isShallow(),
    filters.then((output) => /blob:none|tree:/.test(String(output))),
  ]);
  return new Repository(files, {
    rulesFiles: [...new Set(mentions.map(({ file }) => file))],
    words: mentions.flatMap(wordsOf),
    located: new Set(located.flatMap(wordsOf)),
    shallow: shallow || hollow,
    hollow,
    base,
    onNote: (note) => options.onNote?.(note),
  });
}

/** A pinned predicate that holds while a name exists, or the reason why there is none. */
export async function predicateFor(
  mention: KindedMention,
  repository: Repository,
  context: Context,
): Promise<Predicate | string> {
  if (mention.skip && mention.skip !== TO_BE_MADE) return mention.skip;
  if (mention.sentence.text.length > CLAIM_LIMITS.textChars) return "its sentence is too long";
  try {
    const predicate = (await mention.kind.propose?.(mention, repository)) ?? "no predicate fits it";
    if (typeof predicate === "string") return predicate;
    const pinned = await pinPredicate(predicate, context);
    const { result, reason } = await checkView(pinned, context);
    return result === "PASS" ? pinned : reason;
  } catch (error) {
    return messageOf(error);
  }
}
