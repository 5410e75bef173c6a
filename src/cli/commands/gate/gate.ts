import type { Command } from "commander";
import { messageOf } from "#claims/errors.ts";
import { type Allow, type Decision, type Lineage, StillholdsError } from "#client/index.ts";
import { gateOnceInput, type Outcome } from "#core/schemas/lease.ts";
import { validate } from "#core/validate.ts";
import { factLabel, jsonOf, revisionOf, sourceFactOf } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, lineageOption, repeated, type SharedOptions } from "../../io/options.ts";
import { printJson, tell } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";
import { type Ending, runCommand } from "./run-command.ts";

interface Options extends SharedOptions {
  effect?: string;
  target: string;
  operation: string;
  onceKey?: string;
  reference?: string;
  read?: string[];
  readSource?: string[];
  assurance?: string;
  failureMeansNoEffect?: boolean;
}

/** Every other code is the command's own, so these are ones that few commands use. */
const EXIT_DENIED = 77;
const EXIT_NO_DECISION = 125;

const say = (line: string) => tell(`stillholds: ${line}`);

export function gateCommand(command: Command): void {
  command
    .arguments("<id@revision> [command...]")
    .description("Run the command after -- only on an allow")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--effect <json>", 'the effect (default: {"command": [the command]})')
    .option("--target <target>", "where it lands", "shell")
    .option("--operation <name>", "what it does there", "run")
    .option("--once-key <key>", "allow this key one time in the lineage")
    .option("--reference <text>", "your own id, to find the decision by")
    .option("--read <key=version>", "a version that you have just read (repeatable)", repeated)
    .option("--read-source <source/key=version>", "the same, for a source's fact", repeated)
    .option("--assurance <level>", "declared or observed")
    .option("--failure-means-no-effect", "a non-zero exit frees the once key")
    .action(gate);
}

async function gate(revision: string, command: string[], options: Options): Promise<void> {
  const lineage = lineageOf(options);
  const input = inputOf(revision, command, options);
  let decision: Decision;
  try {
    decision = await lineage.gate(input);
  } catch (error) {
    if (!(error instanceof StillholdsError)) throw error;
    say(`No decision, so nothing was run. ${error.message}`);
    if (options.json) printJson({ allowed: false, code: error.code, detail: error.message });
    process.exitCode = EXIT_NO_DECISION;
    return;
  }
  if (!decision.allowed) {
    say(`Denied (${decision.code}, ${decision.decisionId}). ${decision.detail} ${decision.next}`);
    if (options.json) printJson(decision);
    process.exitCode = EXIT_DENIED;
    return;
  }
  say(`Allowed (${decision.decisionId}).`);
  for (const waiver of decision.waivers ?? [])
    say(`${factLabel(waiver)} is suspect, and passed under a waiver: ${waiver.reason}`);
  const ran = command.length > 0 && (await runAndReport(lineage, decision, command, options));
  if (options.json) printJson({ ...decision, ...ran });
}

function inputOf(revision: string, command: string[], options: Options) {
  const { effect, target, operation, onceKey, reference, assurance } = options;
  if (command[0] === "") throw new UsageError("The command's name is empty.");
  if (effect === undefined && command.length === 0)
    throw new UsageError("Put the command after --, or give --effect to ask without running one.");
  return validate(gateOnceInput, {
    artifact: revisionOf(revision),
    effect: effect === undefined ? { command } : jsonOf(effect, "--effect"),
    ...{ target, operation, onceKey, reference, assurance },
    reads: [
      ...(options.read ?? []).map(readOf),
      ...(options.readSource ?? [])
        .map(readOf)
        .map((read) => ({ ...read, ...sourceFactOf(read.key) })),
    ],
  });
}

function readOf(text: string): { key: string; version: string } {
  const [, key, version] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key && version) return { key, version };
  throw new UsageError(`${JSON.stringify(text)} must be written KEY=VERSION.`);
}

async function runAndReport(lineage: Lineage, allow: Allow, command: string[], options: Options) {
  const ending = await runCommand(command, {
    env: { STILLHOLDS_DECISION_ID: allow.decisionId },
    keepStdoutClean: options.json === true,
  });
  if (ending.how === "never_started") say(ending.note);
  process.exitCode = ending.exitCode;
  const outcome = outcomeOf(ending, options);
  let reported = true;
  try {
    await lineage.leases.report(allow.leaseId, outcome, ending.note);
  } catch (error) {
    reported = false;
    say(`The outcome (${outcome}) of ${allow.leaseId} could not be reported. ${messageOf(error)}`);
  }
  return { exitCode: ending.exitCode, outcome, reported };
}

/** A command that failed may have done half its work. One that was killed never promised otherwise. */
function outcomeOf({ how, exitCode }: Ending, { failureMeansNoEffect }: Options): Outcome {
  if (how === "never_started") return "failed_no_effect";
  if (exitCode === 0) return "done";
  return how === "exited" && failureMeansNoEffect ? "failed_no_effect" : "unknown";
}
