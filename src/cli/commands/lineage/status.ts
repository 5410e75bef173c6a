import type { Command } from "commander";
import type { Lineage } from "#client/index.ts";
import { describeChange, describeChanges, describeSuspects } from "#core/describe.ts";
import { factLabel, revisionLabel, revisionOf } from "../../io/arguments.ts";
import { EXIT } from "../../io/errors.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { labelled, show } from "../../io/output.ts";
import { all, connect, lineageOf } from "../../io/service.ts";

export function statusCommand(command: Command): void {
  command
    .arguments("[artifact]")
    .description("Show the lineages, one lineage, or one artifact")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .action(status);
}

async function status(artifact: string | undefined, options: SharedOptions): Promise<void> {
  if (artifact !== undefined) return showArtifact(lineageOf(options), artifact, options);
  if (options.lineage) return showLineage(lineageOf(options), options);
  const lineages = await all(connect().lineages());
  show(options, { lineages }, () =>
    lineages.length === 0
      ? ["There are no lineages yet."]
      : lineages.map(({ name, faulted }) => `${faulted ? "faulted" : "ok     "} ${name}`),
  );
}

async function showLineage(of: Lineage, options: SharedOptions): Promise<void> {
  const [lineage, observations, artifacts] = await Promise.all([
    of.status(),
    all(of.facts.list()),
    all(of.artifacts.list()),
  ]);
  const { name, fault } = lineage;
  const more = (text: string | undefined) => (text ? `  ${text}` : "");
  show(options, { lineage, observations, artifacts }, () => [
    fault
      ? `${name} has been faulted since ${fault.since}. ${fault.detail}`
      : `${name} is healthy.`,
    "Facts",
    ...labelled(
      observations.map(({ status, key, generation, version, cause, waiver }) => [
        status,
        `${key}@${generation}  ${version}${more(cause)}${more(waiver && `Waived until ${waiver.until}.`)}`,
      ]),
    ),
    "Artifacts",
    ...labelled(
      artifacts.map((one) => [
        one.retiredAt ? "retired" : one.status,
        `${revisionLabel(one)}${more(one.cause && describeChange(one.cause))}`,
      ]),
    ),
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
  show(options, { artifact }, () => [
    `${revisionLabel(artifact)} is ${artifact.status}.`,
    ...labelled([
      ["changed", changed && describeChanges(changed)],
      ["suspect", suspect?.length ? describeSuspects(suspect) : undefined],
      ["retired", retiredAt],
      ...artifact.dependencies.map((pin): [string, string] => {
        const name =
          "key" in pin ? `${factLabel(pin)}@${pin.generation}` : `${pin.artifact}@${pin.revision}`;
        return [pin.required ? "requires" : "saw", `${name} (${pin.status})`];
      }),
    ]),
  ]);
}
