import type { Command } from "commander";
import { messageOf } from "#claims/errors.ts";
import { decideWithApproval } from "#client/asking.ts";
import { type Allow, type Decision, type Lineage, StillholdsError } from "#client/index.ts";
import { type GateOnceInput, gateOnceInput, type Outcome, type Read } from "#core/schemas/lease.ts";
import { validate } from "#core/validate.ts";
import { factLabel, givenJson, jsonOf, revisionOf, sourceFactOf } from "../../io/arguments.ts";
import { diffRows } from "../../io/diffs.ts";
import { UsageError } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  parseDuration,
  repeated,
  type SharedOptions,
} from "../../io/options.ts";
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
  readValue?: string[];
  readSourceValue?: string[];
  readFile?: string[];
  ask?: boolean;
  summary?: string;
  wait?: number;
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
    .option("--read-value <key=json>", "a value that you have just read (repeatable)", repeated)
    .option("--read-source-value <source/key=json>", "the same, for a source's fact", repeated)
    .option("--read-file <key=file>", "a value that you have just read, in a JSON file", repeated)
    .option("--ask", "ask for a person's approval, and run only once it is given")
    .option("--summary <text>", "with --ask: your words for the approver")
    .option("--wait <duration>", "with --ask: wait this long for the answer", parseDuration)
    .option("--assurance <level>", "declared or observed")
    .option("--failure-means-no-effect", "a non-zero exit frees the once key")
    .action(gate);
}

async function gate(revision: string, command: string[], options: Options): Promise<void> {
  const lineage = lineageOf(options);
  const input = await inputOf(revision, command, options);
  let decision: Decision;
  try {
    decision = await (options.ask ? askAndGate(lineage, input, options) : lineage.gate(input));
  } catch (error) {
    if (!(error instanceof StillholdsError)) throw error;
    say(`No decision, so nothing was run. ${error.message}`);
    if (options.json) printJson({ allowed: false, code: error.code, detail: error.message });
    process.exitCode = EXIT_NO_DECISION;
    return;
  }
  if (!decision.allowed) {
    const isPending = decision.approval?.state === "pending";
    const next = isPending ? "Run this again once it is approved." : decision.next;
    say(`Denied (${decision.code}, ${decision.decisionId}). ${decision.detail} ${next}`);
    for (const [, difference] of diffRows(decision.changed)) say(`  ${difference}`);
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

function askAndGate(lineage: Lineage, input: GateOnceInput, { summary, wait = 0 }: Options) {
  const { artifact, effect, target, operation, onceKey } = input;
  return decideWithApproval(lineage, {
    always: true,
    waitMs: wait,
    ask: () => lineage.approvals.ask({ artifact, effect, target, operation, onceKey, summary }),
    gate: () => lineage.gate(input),
    onPending: (id) => wait > 0 && say(`Waiting for approval ${id}.`),
  });
}

async function inputOf(revision: string, command: string[], options: Options) {
  const { effect, target, operation, onceKey, reference, assurance } = options;
  if (command[0] === "") throw new UsageError("The command's name is empty.");
  if (effect === undefined && command.length === 0)
    throw new UsageError("Put the command after --, or give --effect to ask without running one.");
  if (!options.ask && (options.summary ?? options.wait) !== undefined)
    throw new UsageError("--summary and --wait go with --ask.");
  const reads = await readsOf(options);
  if (options.wait && reads.length > 0)
    throw new UsageError(
      "A read would be old after --wait. Run this again with a new read instead.",
    );
  return validate(gateOnceInput, {
    artifact: revisionOf(revision),
    effect: effect === undefined ? { command } : jsonOf(effect, "--effect"),
    ...{ target, operation, onceKey, reference, assurance },
    reads,
  });
}

async function readsOf(options: Options): Promise<Read[]> {
  const pairs = (texts: string[] | undefined, form: string) =>
    (texts ?? []).map((text) => pairOf(text, form));
  const reads: Read[] = [
    ...pairs(options.read, "KEY=VERSION").map(([key, version]) => ({ key, version })),
    ...pairs(options.readSource, "KEY=VERSION").map(([name, version]) => ({
      ...sourceFactOf(name),
      version,
    })),
    ...pairs(options.readValue, "KEY=JSON").map(([key, text]) => ({
      key,
      value: jsonOf(text, `--read-value ${key}`),
    })),
    ...pairs(options.readSourceValue, "KEY=JSON").map(([name, text]) => ({
      ...sourceFactOf(name),
      value: jsonOf(text, `--read-source-value ${name}`),
    })),
  ];
  for (const [key, file] of pairs(options.readFile, "KEY=FILE"))
    reads.push({ key, value: await givenJson("read", undefined, file) });
  return reads;
}

function pairOf(text: string, form: string): [key: string, rest: string] {
  const [, key, rest] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key && rest) return [key, rest];
  throw new UsageError(`${JSON.stringify(text)} must be written ${form}.`);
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
