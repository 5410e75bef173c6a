import { posix } from "node:path";
import { fieldsOf } from "../../text.ts";
import type { Repository } from "../repository/repository.ts";
import type { Kind } from "./kind.ts";
import { manifestsOf } from "./package-script.ts";
import { hasLiveSibling, judgeWord } from "./word-fault.ts";

const FLAG = /^--[a-z][a-z\d]*(-[a-z\d]+)*(?=$|[= ])/;
/** Argument parsers add the `--no-` form of a flag themselves. */
const wordOf = (name: string) => name.replace(/^--(no-)?/, "");

const OTHERS =
  /\b(git|gh|npm|npx|pnpm|yarn|cargo|pytest|docker|uv|pip|dotnet|gradlew?|mvnw?|artisan|rails|console|manage\.py|vendor|node_modules|commit|push|hooks?)\b/i;

/** Whether a manifest at the root installs a program by this name. */
async function isInstalled(command: string, repository: Repository): Promise<boolean> {
  const { name, bin } =
    (await manifestsOf(repository)).find(({ path }) => path === "package.json")?.manifest ?? {};
  if (typeof bin === "string" ? name === command : Object.hasOwn(fieldsOf(bin), command))
    return true;
  const scripts = (await repository.text("pyproject.toml")).matchAll(
    /^([\w-]+) *= *"[\w.]+:\w+"/gm,
  );
  const crates = (await repository.text("Cargo.toml")).matchAll(/^name *= *"(.*)"/gm);
  return [...scripts, ...crates].some(([, each]) => each === command);
}

async function isOwnProgram(command: string, repository: Repository): Promise<boolean> {
  const { paths, files } = repository;
  const isProgram = (path: string) => files.tree.get(path) || /(^|\/)cmd\/[^/]+$/.test(path);
  if (OTHERS.test(command)) return false;
  return paths.named(posix.basename(command)).some(isProgram) || isInstalled(command, repository);
}

/** A flag of the repository's own programs: `--dry-fire`. */
export const flag: Kind = {
  noun: "flag",
  inCode: (code) => [FLAG.exec(code)?.[0] ?? []].flat().map((name) => ({ name })),
  inCommand: ({ words: [first = "", ...words] }) =>
    words.flatMap((word) => {
      const name = FLAG.exec(word)?.[0];
      const script = /^(node|python3?|ruby|bash|sh)$/.test(first) ? words[0] : first;
      const owner = first === "go" && words[0] === "run" ? words[1] : script;
      return name ? [{ name, owner }] : [];
    }),
  words: ({ name }) => [wordOf(name)],

  async judge(mention, repository) {
    const { name, owner, passage, sentence } = mention;
    const word = wordOf(name);
    if (await repository.code.has(word, "variant")) return undefined;
    // Most flags are another program's, so a command has to run one that lives here.
    if (owner === undefined ? OTHERS.test(sentence.text) : !(await isOwnProgram(owner, repository)))
      return undefined;
    return judgeWord(word, mention, repository, {
      useIsEnough: true,
      looksOwn: async () => {
        const uses = (await repository.text(mention.file))
          .split("\n")
          .filter((line) => line.includes(name));
        const borrowed =
          owner === undefined && [passage, ...uses].some((text) => OTHERS.test(text));
        if (!word.includes("-") || borrowed) return false;
        if (owner !== undefined || repository.shallow) return true;
        return hasLiveSibling(mention, repository, (other) => /^--\w+-/.test(other));
      },
    });
  },
};
