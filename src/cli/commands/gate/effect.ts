import type { Command } from "commander";
import { jsonOf } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { repeated } from "../../io/options.ts";
import type { Digests } from "./bound-files.ts";

export interface EffectOptions {
  effect?: string;
  file?: string[];
}

export interface TargetOptions {
  target: string;
  operation: string;
}

export interface TermOptions extends TargetOptions {
  onceKey?: string;
  reference?: string;
  assurance?: string;
}

export const withEffect = (command: Command): Command =>
  command
    .option("--effect <json>", 'the effect (default: {"command": [the command]})')
    .option("--file <path>", "make this file's content part of the effect (repeatable)", repeated);

export const withTarget = (command: Command): Command =>
  command
    .option("--target <target>", "where the effect lands", "shell")
    .option("--operation <name>", "what it does there", "run");

/** The flags for what a lease binds beside its effect. */
export const withTerms = (command: Command, assurances: string): Command =>
  withTarget(command)
    .option("--once-key <key>", "allow this key one time in the lineage")
    .option("--reference <text>", "your own id, to find the decision by")
    .option("--assurance <level>", assurances);

export function termsOf({ target, operation, onceKey, reference, assurance }: TermOptions) {
  return { target, operation, onceKey, reference, assurance };
}

/** A stray word, such as a second pin without its flag, must not pass for a command. */
export function afterDashes(command: string[]): string[] {
  if (command.length === 0 || process.argv.at(-command.length - 1) === "--") return command;
  throw new UsageError(
    `${JSON.stringify(command[0])} is one argument too many. A command goes after --.`,
  );
}

/** The effect that the flags and the command stand for. Undefined if there is neither. */
export function effectOf(command: string[], options: EffectOptions, files: Digests): unknown {
  if (command[0] === "") throw new UsageError("The command's name is empty.");
  const ofCommand = command.length > 0 ? { command } : undefined;
  const effect = options.effect === undefined ? ofCommand : jsonOf(options.effect, "--effect");
  if (!options.file) return effect;
  if (effect === undefined) throw new UsageError("--file goes with a command. Put it after --.");
  if (typeof effect !== "object" || effect === null || Array.isArray(effect) || "files" in effect)
    throw new UsageError('With --file, --effect must be an object with no "files" of its own.');
  return { ...effect, files };
}

export function requireEffect(command: string[], options: EffectOptions, files: Digests): unknown {
  const effect = effectOf(command, options, files);
  if (effect !== undefined) return effect;
  throw new UsageError("Put the command after --, or give --effect to ask without running one.");
}
