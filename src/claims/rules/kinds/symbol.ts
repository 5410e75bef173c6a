import { posix } from "node:path";
import { cachePer } from "../../memo.ts";
import type { Predicate } from "../../predicates/index.ts";
import type { Mention, Reference } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import { nearMiss, partsOf } from "../repository/spelling.ts";
import { definitionIn } from "../repository/words.ts";
import { type Kind, NOT_FOUND } from "./kind.ts";
import { judgeMember } from "./member-fault.ts";
import { proposePackage } from "./package.ts";
import { hasLiveSibling, judgeWord } from "./word-fault.ts";

const SEPARATOR = /\.|::|#|->|\\/;
const SYMBOL =
  /^[@#.:$\\]?([A-Za-z_]\w*(?:(?:\.|::|#|->|\\)[A-Za-z_]\w*)*)([?!]?(?:\/\d|<.*>)?)(\(.*\))?$/;
const SOURCE =
  /^(ts|tsx|typescript|js|jsx|javascript|py|python|rb|ruby|erb|go|rust|rs|java|kotlin|kt|cs|csharp|swift|php|elixir|c|cpp|c\+\+|scala|dart|vue|svelte)$/;

const PARSED = /\.([cm]?[jt]sx?|pyi?|go|rs)$/;

const segmentsOf = (name: string) => name.split(SEPARATOR);
/** Made of several words, so it is unlikely to turn up by chance. */
const isDistinctive = (word: string) => partsOf(word).length > 1 && word.length > 4;

const stemParts = cachePer<string[][]>();

function read(code: string): Reference[] {
  const [, name, , call] = SYMBOL.exec(code) ?? [];
  // An agent's host makes up such a name for a server's tool, so no code has it.
  if (name?.startsWith("mcp__")) return [];
  return name && (call || /[A-Z_.:#]/.test(name))
    ? [{ name, owner: call ? "call" : undefined }]
    : [];
}

/** Whether the repository names its own things in this way: `SyncAccountsJob` beside `SyncJob`. */
async function looksOwn(word: string, mention: Mention, repository: Repository): Promise<boolean> {
  const { paths, code, shallow } = repository;
  const [owner] = segmentsOf(mention.name).slice(-2, -1);
  const stems = stemParts(paths, "", () => [...paths.stems().keys()].map(partsOf));
  if (owner) {
    const key = partsOf(owner).join();
    return (await code.has(owner, "code")) && stems.some((stem) => stem.join() === key);
  }
  const parts = partsOf(word).filter((part) => part.length > 2);
  const isAkin = (other: string[]) => parts.filter((part) => other.includes(part)).length > 1;
  // A file is named like it, down to the last word, which says what kind of thing it is.
  if (stems.some((stem) => stem.at(-1) === parts.at(-1) && isAkin(stem))) return true;
  if (await hasLiveSibling(mention, repository, (other) => isAkin(partsOf(other)))) return true;
  if (!shallow) return false;
  // With no history to ask, it is enough that the names of files use its words.
  const known = parts.filter((part) => stems.some((stem) => stem.includes(part)));
  return known.length * 2 >= parts.length && parts.length > 1;
}

/** The definitions that a name could mean, in the languages that can be parsed. */
export async function definitionsOf(name: string, repository: Repository) {
  const { namesMatching, outlineOf } = await import("../../symbols/outline.ts");
  const paths = await repository.code.filesWith(segmentsOf(name).at(-1) ?? "");
  const found: { path: string; symbol: string }[] = [];
  for (const path of paths.filter((each) => PARSED.test(each)).sort()) {
    const outline = await outlineOf(repository.files, path).catch(() => undefined);
    found.push(
      ...(outline ? namesMatching(outline, name) : []).map((symbol) => ({ path, symbol })),
    );
  }
  return found;
}

async function propose(mention: Mention, repository: Repository): Promise<Predicate | string> {
  const { name, owner, sentence, weight } = mention;
  if (weight === "faint") return "only in an example";
  const word = segmentsOf(name).at(-1) ?? "";
  // A bare `open()` is the language's own, and not the `Door.open` that happens to be here.
  const meant = (await definitionsOf(name, repository)).filter(
    ({ symbol }) =>
      symbol === name.replaceAll("::", ".") ||
      (owner === "call" &&
        (isDistinctive(word) || sentence.text.includes(symbol.split(".").at(-2) ?? ""))),
  );
  const named = meant.filter(({ path }) => sentence.text.includes(posix.basename(path)));
  const [only, other] = named.length === 1 ? named : meant;
  if (only) return other ? `defined in ${meant.length} places` : { type: "symbol_exists", ...only };
  const asPackage = await proposePackage(mention, repository);
  const used = asPackage === NOT_FOUND && (await repository.code.has(word, "code"));
  return used ? "in the code, but not as a definition of its own" : asPackage;
}

/** A class, function, field or constant, in any language. */
export const symbol: Kind = {
  noun: "symbol",
  inCode: read,
  inBlock: ({ lines, language }) =>
    (SOURCE.test(language) ? lines : []).flatMap((sentence) =>
      (sentence.text.replace(/(^|\s)(\/\/|#\s).*/, "").match(/\b([A-Z][a-z\d]+){2,}\b/g) ?? [])
        .filter(
          (name) =>
            definitionIn(
              lines.map(({ text }) => text),
              name,
            ) < 0,
        )
        .map((name): Reference => ({ name, sentence, weight: "faint" })),
    ),
  words: ({ name }) => segmentsOf(name),
  locates({ name }) {
    const [word = "", owner = ""] = segmentsOf(name).toReversed();
    return /^[A-Z]/.test(owner) && !isDistinctive(word);
  },
  propose,

  async judge(mention, repository) {
    const segments = segmentsOf(mention.name);
    const { stems } = repository.paths;
    const [word = "", owner] = segments.toReversed();
    for (const [at, each] of segments.entries()) {
      // An ordinary word is a name only if it is called, or is capitalized as a class is.
      const isName =
        (segments.length === 1 && mention.owner === "call") || /^[A-Z][a-z]{2}/.test(each);
      if (stems().has(each) || !(isDistinctive(each) || isName)) continue;
      const part = { ...mention, name: segments.length > 1 && at === 0 ? each : mention.name };
      const weight = isDistinctive(each) ? mention.weight : "faint";
      const fault = await judgeWord(each, { ...mention, weight }, repository, {
        looksOwn: () => looksOwn(each, part, repository),
      });
      if (fault)
        return { ...fault, suggestion: fault.suggestion ?? nearMiss(each, stems().keys()) };
    }
    return owner && /^[A-Z]/.test(owner) && !isDistinctive(word)
      ? judgeMember(owner, word, mention, repository)
      : undefined;
  },
};
