import { posix } from "node:path";
import { JUSTFILES, MAKEFILES, scriptsIn } from "../../scripts/index.ts";
import { operandsIn, optionIn, type ShellCommand } from "../reading/commands.ts";
import type { Mention, Reference } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import { nearMiss } from "../repository/spelling.ts";
import type { Kind } from "./kind.ts";
import { definerOf, definersIn, proposeScript, scriptRemoval } from "./script-fault.ts";

const FILES: Record<string, readonly string[]> = {
  make: MAKEFILES,
  just: JUSTFILES,
};
const VALUED = ["-C", "--directory", "-d", "--working-directory", "--set"];
/** A line of prose can start with "make" or "just" too. */
const ENGLISH = /^(sure|the|a|an|it|to|of|and|or|for|in|is|that|this|your|use)$/;

function read({ words: [owner = "", ...words], folder }: ShellCommand): Reference[] {
  if (!Object.hasOwn(FILES, owner) || words.some((word) => /^(-f|--(just)?file)/.test(word)))
    return [];
  const operands = operandsIn(words, VALUED).filter((word) => !word.includes("="));
  if (operands.some((word) => ENGLISH.test(word))) return [];
  const inner = optionIn(words, ["-C", "--directory"]);
  // What follows a recipe of `just` is its arguments.
  return (owner === "just" ? operands.slice(0, 1) : operands)
    .filter((name) => /^[a-z_<][\w<>./:-]*$/i.test(name))
    .map((name) => ({ name, owner, folder: inner ? posix.join(folder ?? "", inner) : folder }));
}

function definersOf(mention: Mention, repository: Repository): string[] {
  const homes = repository.homesOf(mention);
  const names = FILES[mention.owner ?? ""] ?? [];
  // After `cd build`, make reads a makefile that was generated there, and none further up.
  if (mention.folder !== undefined && mention.owner === "make") {
    return homes.flatMap((home) => names.map((name) => posix.join(home, name)));
  }
  return definersIn(homes, names);
}

/** A target of a makefile, or a recipe of a justfile. */
export const target: Kind = {
  noun: "script",
  inCommand: read,
  propose: (mention, repository) =>
    proposeScript(mention.name, definersOf(mention, repository), repository),

  async judge(mention, repository) {
    const { name, owner = "", example, folder } = mention;
    const definers = definersOf(mention, repository);
    const others = folder === undefined ? (FILES[owner] ?? []).flatMap(repository.paths.named) : [];
    const present = definers.filter((path) => repository.files.tree.get(path));
    const definitions = await Promise.all(
      present.map(async (path) =>
        scriptsIn(path, (await repository.bytes(path)) ?? Buffer.of(), repository.files),
      ),
    );
    if (definitions.some(({ names }) => names.has(name))) return undefined;
    const doubt = definitions.map((each) => each.doubt(name)).find(Boolean);
    const elsewhere = await definerOf(name, others, repository).catch(() => undefined);
    const removal = await scriptRemoval(mention, definers, repository);
    if (removal)
      return { ...removal.fault, certain: removal.fault.certain && !elsewhere && !doubt };
    const [nearest] = present;
    if (!nearest || elsewhere || example || repository.paths.has(name)) return undefined;
    const suggestion = nearMiss(name, definitions[0]?.names ?? []);
    if (!suggestion && definitions.some((each) => each.ruleFor?.(name))) return undefined;
    const problem = `is not defined in ${nearest}${doubt ? `, though ${doubt}` : ""}`;
    return { certain: !doubt, problem, was: nearest, suggestion };
  },
};
