import type { Command } from "commander";
import { EXIT } from "../../io/errors.ts";
import { jsonOption, parseDuration, type SharedOptions } from "../../io/options.ts";
import { print, show } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { secretLines, trouble } from "./describe.ts";
import { secretIn } from "./secrets.ts";

export function refreshCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("check a page or a repository now, and exit 1 if that fails")
    .option(
      "--head <commit>",
      "for a github source: where the branch is. Paths that are suspect after a gap start anew there",
    )
    .addOption(jsonOption())
    .action(refresh);
}

export function rotateSecretCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("make a new webhook secret, or take the sender's")
    .option("--webhook-secret-env <VARIABLE>", "use the sender's secret, from this variable")
    .option("--overlap <duration>", "how long the old one still works (default: 1d)", (text) =>
      /^0(ms|s)?$/.test(text) ? 0 : parseDuration(text),
    )
    .addOption(jsonOption())
    .action(rotateSecret);
}

export function removeCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("delete a source, which makes stale all that required it")
    .action(remove);
}

async function refresh(name: string, options: SharedOptions & { head?: string }): Promise<void> {
  const answer = await connect().source(name).refresh({ head: options.head });
  const problem = trouble(answer.source);
  const changed = answer.changed ? [`${name} changed, and every lineage knows.`] : [];
  const { lastCheck } = answer.source;
  const asOf = lastCheck?.pausedUntil
    ? ` as of ${lastCheck.at}, and rate limited until ${lastCheck.pausedUntil}`
    : "";
  const lines = [...changed, ...(problem ? [problem] : [])];
  show(options, answer, () => (lines.length > 0 ? lines : [`${name} is unchanged${asOf}.`]));
  if (problem) process.exitCode = EXIT.failed;
}

async function rotateSecret(
  name: string,
  options: SharedOptions & { overlap?: number; webhookSecretEnv?: string },
): Promise<void> {
  const source = connect().source(name);
  const answer = await source.rotateSecret({
    overlapMs: options.overlap,
    webhookSecret: secretIn(options.webhookSecretEnv),
  });
  show(options, answer, () => [
    ...secretLines(source, options.webhookSecretEnv ? undefined : answer.webhookSecret, true),
    `The old secret works until ${answer.overlapUntil}.`,
  ]);
}

async function remove(name: string): Promise<void> {
  await connect().source(name).remove();
  print([`${name} is deleted, and no gate allows what required it.`]);
}
