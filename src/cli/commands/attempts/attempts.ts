import type { Command } from "commander";
import type { Stillholds } from "#client/stillholds.ts";
import { type Attempt, type AttemptState, isOpen } from "#core/fencing/attempt.ts";
import { echoOf } from "#core/fencing/wire.ts";
import { type CredentialOptions, credential, withCredential } from "../../io/credential.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  narrowedByLineage,
  type SharedOptions,
} from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { all, connect, lineageOf } from "../../io/service.ts";

export function listCommand(command: Command): void {
  narrowedByLineage(command, "the lineage")
    .description("List a lineage's attempts, or without --lineage all that need attention")
    .addOption(jsonOption())
    .option("--state <state>", "such as indeterminate")
    .action(list);
}

export function recoverCommand(command: Command): void {
  withCredential(command, "for an adapter in the client: the target's credential")
    .arguments("<id>")
    .description("Ask the target what became of an attempt. It never sends the effect again.")
    .addOption(lineageOption())
    .addOption(jsonOption())
    .action(recover);
}

export function recordCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("Record what you found at an ordinary target. Needs the scope adapter:NAME.")
    .addOption(lineageOption())
    .option("--committed <commit>", "it ran, and this is the target's id for it")
    .option("--not-committed", "it did not run, and no request can still arrive")
    .addOption(jsonOption())
    .action(record);
}

export function dismissCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("Stop an attempt that you have dealt with from asking for attention")
    .addOption(lineageOption())
    .requiredOption("--reason <text>")
    .addOption(jsonOption())
    .action(dismiss);
}

function line({
  id,
  lineage,
  state,
  cause,
  outcome,
  preparedAt,
  operation,
  target,
}: Attempt): string {
  const why =
    cause ?? (state === "not_committed" && outcome && "reason" in outcome && outcome.reason);
  return `${id}  ${lineage}  ${preparedAt}  ${state}${why ? ` (${why})` : ""}  ${operation} ${target}`;
}

async function list(options: SharedOptions & { state?: AttemptState }): Promise<void> {
  const { lineage, state } = options;
  const attempts = await all(
    lineage ? lineageOf(options).attempts.list({ state }) : waiting(connect(), state),
  );
  const none = lineage ? "No attempts." : "No attempt needs attention.";
  show(options, { attempts }, () => (attempts.length > 0 ? attempts.map(line) : [none]), 0);
}

/** The directory says which lineages to ask, so the others are not woken. */
async function* waiting(stillholds: Stillholds, only?: AttemptState): AsyncGenerator<Attempt> {
  const states = (["indeterminate", "disputed"] as const).filter(
    (state) => state === (only ?? state),
  );
  if (states.length === 0)
    throw new UsageError("Without --lineage, --state is indeterminate or disputed.");
  for await (const { name, attempts } of stillholds.lineages({ only: "troubled" })) {
    for (const state of attempts ? states : []) {
      for await (const attempt of stillholds.lineage(name).attempts.list({ state })) {
        if (!attempt.dismissed) yield attempt;
      }
    }
  }
}

async function recover(id: string, options: SharedOptions & CredentialOptions): Promise<void> {
  const { attempts } = lineageOf(options);
  const { attempt } = await attempts.get(id);
  const { runsIn, mechanism, adapter } = attempt.precondition;
  if (mechanism === "custom" && isOpen(attempt)) {
    throw new UsageError(
      `The adapter ${adapter} is your own code. Recover the attempt with the SDK.`,
    );
  }
  const local = runsIn === "client" && isOpen(attempt);
  const via = local ? { urls: [attempt.target], headers: credential(options) } : undefined;
  const done = await attempts.recover(id, { via });
  if (done.state === "indeterminate" || done.state === "disputed") process.exitCode = EXIT.failed;
  const advice =
    mechanism === "ordinary" && done.state === "indeterminate"
      ? ["An ordinary target cannot be asked. Look at it, then use: stillholds attempts record"]
      : [];
  show(options, done, () => [line(done.attempt), ...advice], 0);
}

async function record(
  id: string,
  options: SharedOptions & { committed?: string; notCommitted?: boolean },
): Promise<void> {
  const { committed: commitId, notCommitted = false } = options;
  if ((commitId !== undefined) === notCommitted)
    throw new UsageError("Give --committed or --not-committed: one of the two.");
  const { attempts } = lineageOf(options);
  const { attempt } = await attempts.get(id);
  if (attempt.precondition.mechanism !== "ordinary")
    throw new UsageError("This attempt's target can be asked. Use: stillholds attempts recover");
  if (attempt.state !== "indeterminate")
    throw new UsageError(
      `The attempt is ${attempt.state}. Only an indeterminate one takes your word.`,
    );
  const found =
    commitId === undefined
      ? ({ outcome: "not_committed", reason: "cancelled" } as const)
      : ({ outcome: "committed", commitId } as const);
  const done = await attempts.record(id, { ...found, ...echoOf(attempt) });
  if (done.state !== found.outcome) process.exitCode = EXIT.failed;
  show(options, done, () => [line(done.attempt)], 0);
}

async function dismiss(id: string, options: SharedOptions & { reason: string }): Promise<void> {
  const attempt = await lineageOf(options).attempts.dismiss(id, options.reason);
  show(options, { attempt }, () => [`Dismissed ${line(attempt)}`], 0);
}
