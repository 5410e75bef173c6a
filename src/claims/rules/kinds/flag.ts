import { posix } from "node:path";
import type { Repository } from "../repository/repository.ts";
import type { Kind } from "./kind.ts";
import { judgeWord } from "./word-fault.ts";

const FLAG = /^--[a-z][a-z\d]*(-[a-z\d]+)*(?=$|[= ])/;
/** Argument parsers add the `--no-` form of a flag themselves. */
const wordOf = (name: string) => name.replace(/^--(no-)?/, "");

const OTHERS =
  /\b(git|gh|npm|npx|pnpm|yarn|cargo|pytest|docker|uv|pip|dotnet|gradlew?|mvnw?|artisan|rails|console|manage\.py|vendor|node_modules|commit|push|hooks?)\b/i;

function isOwnProgram(command: string, { paths, files }: Repository): boolean {
  const isProgram = (path: string) => files.tree.get(path) || /(^|\/)cmd\/[^/]+$/.test(path);
  return !OTHERS.test(command) && paths.named(posix.basename(command)).some(isProgram);
}

/** A flag of the repository's own programs: `--dry-fire`. */
export const flag: Kind = {
  noun: "flag",
  inCode: (code) => [FLAG.exec(code)?.[0] ?? []].flat().map((name) => ({ name })),
  inCommand: ({ words: [first = "", ...words] }) =>
    words.flatMap((word) => {
      const name = FLAG.exec(word)?.[0];
      const owner = /^(node|python3?|ruby|bash|sh)$/.test(first) ? words[0] : first;
      return name ? [{ name, owner }] : [];
    }),
  words: ({ name }) => [wordOf(name)],

  async judge(mention, repository) {
    const { name, owner, passage, sentence } = mention;
    const word = wordOf(name);
    if (await repository.code.has(word, "variant")) return undefined;
    // Most flags are another program's, so a command has to run one that lives here.
    if (owner === undefined ? OTHERS.test(sentence.text) : !isOwnProgram(owner, repository))
      return undefined;
    return judgeWord(word, mention, repository, {
      useIsEnough: true,
      looksOwn: async () => {
        const uses = (await repository.text(mention.file))
          .split("\n")
          .filter((line) => line.includes(name));
        const borrowed =
          owner === undefined && [passage, ...uses].some((text) => OTHERS.test(text));
        return word.includes("-") && !borrowed;
      },
    });
  },
};
