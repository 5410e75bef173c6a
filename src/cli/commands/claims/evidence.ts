import { type Command, InvalidArgumentError, Option } from "commander";
import type { LookOptions } from "#claims/context.ts";
import { parsePredicates } from "#claims/input.ts";
import type { Flag, Given } from "#claims/predicates/flags.ts";
import { DEFINITIONS, type Predicate } from "#claims/predicates/index.ts";
import { fieldsOf, itemsOf } from "#claims/text.ts";
import { parseJson } from "#core/json.ts";
import { timestamp } from "#core/time.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, parseDuration, parseNumber, repeated } from "../../io/options.ts";
import { running } from "./options.ts";
import { fromRoot } from "./paths.ts";

/** Commander puts the values of the predicates' own flags beside these. */
export interface AuthorFlags extends LookOptions {
  while?: string;
  expires?: string;
  predicate?: string[];
  dependsOn?: string[];
  source?: string;
  confidence?: number;
  json?: boolean;
}

/** A second value would silently replace the first, and the claim would watch less than it says. */
function single(value: string, earlier?: string): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError("Give it once. For further conditions, use --predicate.");
}

const PREDICATE_FLAGS = [...new Set([...DEFINITIONS.values()].flatMap(({ typed }) => typed.flags))];

function optionOf({ usage, help, takes }: Flag): Option {
  const option = new Option(usage, help);
  if (takes === "nothing") return option;
  if (takes === "list") return option.argParser(repeated);
  if (takes === undefined) return option.argParser(single);
  return option.argParser(takes === "number" ? parseNumber : parseDuration);
}

/** The flags of a command that writes a claim. */
export function authoring(command: Command): Command {
  command.option("--while <predicate>", "what must hold (default: git_paths_unchanged)", single);
  for (const flag of PREDICATE_FLAGS) command.addOption(optionOf(flag));
  command
    .option("--expires <when>", "also go stale at a date or a time, or after 30d", single)
    .option("--predicate <json>", "a further predicate, as JSON (repeatable)", repeated)
    .option("--depends-on <id>", "a claim that this one rests on (repeatable)", repeated)
    .option("--source <place>", "where the sentence is, such as CLAUDE.md:8")
    .option("--confidence <n>", "how sure you are, from 0 to 1", parseNumber)
    .addOption(jsonOption());
  return running(command);
}

function mainPredicates(flags: AuthorFlags, command: string[]): object[] {
  const type = flags.while ?? "git_paths_unchanged";
  const typed = DEFINITIONS.get(type)?.typed;
  if (!typed) throw new UsageError(`There is no predicate "${type}". Run stillholds predicates.`);
  if (command.length > 0 && !typed.takesCommand) {
    const extra = command.slice(0, 3).join(" ");
    throw new UsageError(`Too many arguments (${extra}). Put the text and each glob in quotes.`);
  }
  const valueFor = (flag: Flag) => fieldsOf(flags)[optionOf(flag).attributeName()];
  const present = PREDICATE_FLAGS.filter((flag) => valueFor(flag) !== undefined);
  const stray = present.find((flag) => !typed.flags.includes(flag));
  if (stray) {
    throw new UsageError(
      `${optionOf(stray).long} does not go with ${type}. Choose the predicate with --while.`,
    );
  }
  if (!flags.while && present.length === 0) return [];
  // --expires goes with every predicate, so it is added apart from the main one.
  if (type === "expires_at" && flags.expires) return [];
  const given: Given = {
    text: (flag) => valueFor(flag)?.toString(),
    number: (flag) => (present.includes(flag) ? Number(valueFor(flag)) : undefined),
    list: (flag) => itemsOf(valueFor(flag)).map(String),
    fromRoot,
    command,
  };
  const built = typed.build(given);
  if (built.length === 0) throw new UsageError(`${type} needs ${typed.needs}.`);
  return built.map((fields) => ({ type, ...fields }));
}

function deadline(when: string): string {
  if (!/^[\d.]+(ms|s|m|h|d)$/.test(when)) return when;
  try {
    return timestamp(Date.now() + parseDuration(when));
  } catch {
    throw new UsageError("--expires needs a date, or a duration above zero such as 90d.");
  }
}

/** The predicates that the flags of `add` or `revalidate` describe. */
export function predicatesFrom(flags: AuthorFlags, command: string[]): Predicate[] {
  return parsePredicates([
    ...mainPredicates(flags, command),
    ...(flags.expires === undefined ? [] : [{ type: "expires_at", at: deadline(flags.expires) }]),
    ...(flags.predicate ?? []).map((text) => parseJson(text)),
  ]);
}
