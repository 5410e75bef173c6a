import type { Command } from "commander";
import { count } from "#claims/text.ts";
import type { Lineage } from "#client/index.ts";
import { describeChange, describeChanges, describeSuspects } from "#core/describe.ts";
import type { LineagePage } from "#core/schemas/lineage.ts";
import { worded, wordedReason } from "#core/synced-claim.ts";
import {
  numbered,
  revisionLabel,
  revisionOf,
  sentenceAfter,
  wordedLabel,
} from "../../io/arguments.ts";
import { diffRows } from "../../io/diffs.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { labelled, show } from "../../io/output.ts";
import { all, connect, lineageOf, showWorded } from "../../io/service.ts";
import { pinRow } from "./pins.ts";

export function statusCommand(command: Command): void {
  command
    .arguments("[artifact]")
    .description("Show the lineages, one lineage, one artifact or one fact")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--fact <key[@generation]>", "show a fact with its value, as it is or as it was")
    .action(status);
}

async function status(
  artifact: string | undefined,
  options: SharedOptions & { fact?: string },
): Promise<void> {
  if (options.fact !== undefined) {
    if (artifact !== undefined) throw new UsageError("Give an artifact or --fact, not both.");
    return showFact(lineageOf(options), options.fact, options);
  }
  if (artifact !== undefined) return showArtifact(lineageOf(options), artifact, options);
  if (options.lineage) return showLineage(lineageOf(options), options);
  const lineages = await all(connect().lineages({ first: "denying" }));
  show(options, { lineages }, () =>
    lineages.length === 0 ? ["There are no lineages yet."] : lineages.map(lineageLine),
  );
}

function lineageLine({ name, faulted, denials, troubles = [] }: LineagePage["lineages"][number]) {
  const mark = faulted ? "faulted" : denials ? "denying" : troubles.length > 0 ? "trouble" : "ok";
  const notes = troubles.filter((trouble) => trouble !== "lineage_faulted");
  const denied = denials ? [`${count(denials.count, "denial")} in the last hour`] : [];
  return `${mark.padEnd(7)} ${name}  ${[...denied, ...notes].join(", ")}`.trimEnd();
}

async function showLineage(of: Lineage, options: SharedOptions): Promise<void> {
  const [lineage, observations, artifacts] = await Promise.all([
    of.status(),
    all(of.facts.list()),
    all(of.artifacts.list()),
  ]);
  // Only the reconciliation plan has the diffs.
  const isStale = artifacts.some((one) => one.status === "stale");
  const redo = isStale ? (await of.reconciliation()).items : [];
  const reasons = new Map(redo.map(({ artifact, reason }) => [revisionLabel(artifact), reason]));
  const { name, fault } = lineage;
  const denied = artifacts.filter(({ status, retiredAt }) => status !== "fresh" && !retiredAt);
  const standing =
    denied.length > 0 ? `has ${count(denied.length, "stale or suspect artifact")}` : "is healthy";
  const more = (text: string | undefined) => (text ? `  ${text}` : "");
  await showWorded(of, options, { lineage, observations, artifacts }, (textOf) => [
    fault
      ? `${name} has been faulted since ${fault.since}. ${fault.detail}`
      : `${name} ${standing}.`,
    "Facts",
    ...labelled(
      observations.map(({ status, key, generation, version, cause, waiver }) => [
        status,
        `${key}@${generation}${sentenceAfter({ key }, textOf) || `  ${version}`}${more(cause && wordedReason(cause, textOf))}${more(waiver && `Waived until ${waiver.until}.`)}`,
      ]),
    ),
    "Artifacts",
    ...labelled(
      artifacts.map((one) => [
        one.retiredAt ? "retired" : one.status,
        `${wordedLabel(one, textOf)}${more(reasons.get(revisionLabel(one)) ?? (one.cause && describeChange(worded(one.cause, textOf))))}`,
      ]),
    ),
  ]);
}

async function showFact(lineage: Lineage, which: string, options: SharedOptions): Promise<void> {
  const { facts } = lineage;
  const observation = /@\d+$/.test(which)
    ? await facts.at(...numbered(which, "KEY@GENERATION"))
    : await facts.get(which);
  const { key, generation, status, version, value } = observation;
  await showWorded(lineage, options, { observation }, (textOf) => [
    `${key}@${generation}${sentenceAfter({ key }, textOf)} is ${status} at version ${version}.`,
    ...labelled([["value", value === undefined ? "(not kept)" : JSON.stringify(value)]]),
  ]);
}

async function showArtifact(
  lineage: Lineage,
  which: string,
  options: SharedOptions,
): Promise<void> {
  const artifact = await lineage.artifacts.get(/@\d+$/.test(which) ? revisionOf(which) : which);
  const { changed, suspect, retiredAt } = artifact;
  if (artifact.status !== "fresh" || retiredAt) process.exitCode = EXIT.failed;
  await showWorded(lineage, options, { artifact }, (textOf) => [
    `${wordedLabel(artifact, textOf)} is ${artifact.status}.`,
    ...labelled([
      ["changed", changed && describeChanges(changed)],
      ...diffRows(changed),
      ["suspect", suspect?.length ? describeSuspects(suspect) : undefined],
      ["retired", retiredAt],
      ...artifact.dependencies.map((pin) => pinRow(pin, textOf)),
    ]),
  ]);
}
