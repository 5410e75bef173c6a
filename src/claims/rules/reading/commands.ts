import { posix } from "node:path";

/** One command of a shell line, with the folder that the `cd`s before it lead to. */
export interface ShellCommand {
  words: string[];
  folder?: string;
}

/** Programs that run the rest of their line. */
const WRAPPER =
  /^(?:[A-Z_][A-Z\d_]*=\S*|sudo|time|env|(?:uv|poetry|pipenv|pdm|hatch) run(?: --\S+)*|bundle exec|corepack)\s+/;
/** After these, the folder or the files are someone else's. */
const ELSEWHERE = /^(docker|podman|kubectl|ssh|git clone)\b/;

/** Splits a shell line into its commands. `place` carries the folder from line to line. */
export function commandsIn(line: string, place: { folder?: string }): ShellCommand[] {
  const commands = line
    .replace(/^[$>] /, "")
    .replace(/(^|\s)#.*/, "")
    .replace(/"[^"]*"|'[^']*'/g, (quoted) => (/\s/.test(quoted) ? "''" : quoted.slice(1, -1)))
    .split(/&&|\|\|?|;/);
  const before = place.folder;
  const found = commands.flatMap((each): ShellCommand[] => {
    let command = each.replace(/\s\d?>.*/, "").replace(/^[\s(]+|[\s)\\]+$/g, "");
    while (WRAPPER.test(command)) command = command.replace(WRAPPER, "");
    if (ELSEWHERE.test(command)) return [];
    const words = command.split(/\s+/);
    const { folder } = place;
    if (words[0] === "cd") place.folder = posix.join(folder ?? "", words[1] ?? "~");
    return [{ words, folder }];
  });
  if (line.startsWith("(")) place.folder = before;
  return found;
}

/** The value of the first of these options, given as `--name value` or `--name=value`. */
export function optionIn(words: readonly string[], names: readonly string[]): string | undefined {
  const at = words.findIndex((word) => names.includes(word.split("=")[0] ?? ""));
  return at < 0 ? undefined : (words[at]?.split("=")[1] ?? words[at + 1]);
}

/** The words that are neither options nor the values of the options in `valued`. */
export const operandsIn = (words: readonly string[], valued: readonly string[]): string[] =>
  words.filter((word, at) => !word.startsWith("-") && !valued.includes(words[at - 1] ?? ""));
