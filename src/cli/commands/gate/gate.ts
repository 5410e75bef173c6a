import type { Command } from "commander";
import { messageOf } from "#claims/errors.ts";
import { decideWithApproval } from "#client/asking.ts";
import type { Allow, Decision, Lineage } from "#client/index.ts";
import { gateOnceInput, type Outcome } from "#core/schemas/lease.ts";
import { validate } from "#core/validate.ts";
import { revisionOf } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import {
  flagOf,
  jsonOption,
  lineageOption,
  parseDuration,
  type SharedOptions,
} from "../../io/options.ts";
import { printJson } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";
import { type Copies, copiesOf } from "./bound-files.ts";
import { say, sayWaivers, unlessDenied } from "./decision.ts";
import {
  type EffectOptions,
  requireEffect,
  type TermOptions,
  termsOf,
  withEffect,
  withTerms,
} from "./effect.ts";
import { evidenceOf, type ReadOptions, readsOf, withReads } from "./reads.ts";
import { type Ending, EXIT_CANNOT_RUN, runCommand } from "./run-command.ts";

interface Options extends SharedOptions, EffectOptions, TermOptions, ReadOptions {
  ask?: boolean;
  summary?: string;
  wait?: number;
  failureMeansNoEffect?: boolean;
}

const LEASE_ID = /^lease_\w+$/;
const WITH_A_REVISION = ["target", "operation", "onceKey", "reference", "assurance", "ask"];
const WITH_A_LEASE = ["authority", "readAt"];

const COPY_CHANGED: Ending = {
  how: "never_started",
  exitCode: EXIT_CANNOT_RUN,
  note: "The copy of a bound file was changed, so the command was not started.",
};

export function gateCommand(command: Command): void {
  command
    .arguments("<id@revision|lease> [command...]")
    .description("Run the command after -- only on an allow")
    .addOption(jsonOption())
    .addOption(lineageOption());
  withReads(withTerms(withEffect(command), "declared or observed"))
    .option("--ask", "ask for a person's approval, and run only once it is given")
    .option("--summary <text>", "with --ask: your words for the approver")
    .option("--wait <duration>", "with --ask: wait this long for the answer", parseDuration)
    .option("--failure-means-no-effect", "a non-zero exit frees the once key")
    .action(gate);
}

async function gate(
  subject: string,
  command: string[],
  options: Options,
  self: Command,
): Promise<void> {
  const lineage = lineageOf(options);
  const isLease = LEASE_ID.test(subject);
  const stray = (isLease ? WITH_A_REVISION : WITH_A_LEASE).find(
    (name) => self.getOptionValueSource(name) === "cli",
  );
  if (stray)
    throw new UsageError(
      `${flagOf(stray)} goes with ${isLease ? "ID@REVISION, and a lease has its terms already" : "a lease"}.`,
    );
  if (!options.ask && (options.summary ?? options.wait) !== undefined)
    throw new UsageError("--summary and --wait go with --ask.");

  const copies = await copiesOf(options.file ?? [], command);
  try {
    const effect = requireEffect(command, options, copies.digests);
    const allow = await unlessDenied<Allow>(options, () =>
      (isLease ? gateLease : gateRevision)(lineage, subject, effect, options),
    );
    if (!allow) return;
    say(`Allowed (${allow.decisionId}).`);
    sayWaivers(allow);
    const ran = command.length > 0 && (await runAndReport(lineage, allow, copies, options));
    if (options.json) printJson({ ...allow, ...ran });
  } finally {
    copies.remove();
  }
}

async function gateLease(
  lineage: Lineage,
  leaseId: string,
  effect: unknown,
  options: Options,
): Promise<Decision> {
  const reads = await readsOf(options);
  const evidence = await evidenceOf(lineage, leaseId, options);
  return lineage.leases.gate(leaseId, { effect, reads, evidence });
}

async function gateRevision(
  lineage: Lineage,
  revision: string,
  effect: unknown,
  options: Options,
): Promise<Decision> {
  const { summary, wait = 0 } = options;
  const reads = await readsOf(options);
  if (wait > 0 && reads.length > 0)
    throw new UsageError(
      "A read would be old after --wait. Run this again with a new read instead.",
    );
  const input = validate(gateOnceInput, {
    artifact: revisionOf(revision),
    effect,
    ...termsOf(options),
    reads,
  });
  if (!options.ask) return lineage.gate(input);
  const { artifact, target, operation, onceKey } = input;
  return decideWithApproval(lineage, {
    always: true,
    waitMs: wait,
    ask: () => lineage.approvals.ask({ artifact, effect, target, operation, onceKey, summary }),
    gate: () => lineage.gate(input),
    onPending: (id) => wait > 0 && say(`Waiting for approval ${id}.`),
  });
}

async function runAndReport(lineage: Lineage, allow: Allow, copies: Copies, options: Options) {
  const env = { STILLHOLDS_DECISION_ID: allow.decisionId };
  const ending = (await copies.areIntact())
    ? await runCommand(copies.command, { env, keepStdoutClean: options.json === true })
    : COPY_CHANGED;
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
