import { type Command, InvalidArgumentError, Option } from "commander";
import { tell } from "./output.ts";

export interface SharedOptions {
  json?: boolean;
  lineage?: string;
}

export const LINEAGE_VARIABLE = "STILLHOLDS_LINEAGE";

export const jsonOption = (help = "print JSON"): Option => new Option("--json", help);

export const lineageOption = (help = "the lineage"): Option =>
  new Option("--lineage <name>", help).env(LINEAGE_VARIABLE);

/** The first choice is the default. */
export const formatOption = (choices: string[], help = "how to print the result"): Option =>
  new Option("--format <format>", help).choices(choices).default(choices[0]);

/**
 * For a command that covers every lineage unless it is given one. It says when the environment
 * narrowed it, since "nothing is wrong" would otherwise pass for an answer about all of them.
 */
export function narrowedByLineage(command: Command, help: string): Command {
  return command.addOption(lineageOption(help)).hook("preAction", () => {
    const { lineage, source } = command.opts();
    const inherited = command.getOptionValueSource("lineage") === "env";
    // A source that was typed outweighs the environment, and the id of one decision needs no lineage.
    const needless = inherited && (source !== undefined || command.args.length > 0);
    if (!lineage || needless) command.setOptionValue("lineage", undefined);
    else if (inherited)
      tell(
        `note: only ${lineage} is asked, as ${LINEAGE_VARIABLE} says. For all, pass --lineage "".`,
      );
  });
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** As {@link repeated}, for words that may also be given with commas between them. */
export const repeatedList = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(",").map((word) => word.trim()),
];

export function parseCount(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a whole number.");
}

export function parseNumber(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a number, with a point for decimals.");
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads an option such as `500ms`, `1s`, `5m`, `2h` or `7d` as milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN));
  if (ms > 0 && Number.isSafeInteger(ms)) return ms;
  throw new InvalidArgumentError("Write a number and a unit, such as 500ms, 1s, 5m, 2h or 7d.");
}

/** The flag that Commander stores under this name: `exitCode` is `--exit-code`. */
export const flagOf = (name: string): string =>
  `--${name.replace(/[A-Z]/g, (char) => `-${char.toLowerCase()}`)}`;
