import type { Command } from "commander";
import { toObservation, withGeneration } from "#client/reading.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import { factLabel, givenJson } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  parseCount,
  parseDuration,
  type SharedOptions,
} from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { connect, lineageOf } from "../../io/service.ts";

interface Options extends SharedOptions {
  source?: string;
  value?: string;
  valueFile?: string;
  version?: string;
  digestOnly?: boolean;
  validFor?: number;
  expectGeneration?: number;
  eventId?: string;
  suspect?: string;
  revoke?: string;
}

type Answer = {
  observation: Observation;
  changed: boolean;
  staleCount?: number;
  faulted?: boolean;
};

export function observeCommand(command: Command): void {
  command
    .arguments("<key>")
    .description("Say what a fact is now")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--source <name>", "write to a push source, not to a lineage")
    .option("--value <json>", "its value")
    .option("--value-file <file>", "its value, from a JSON file (- is standard input)")
    .option("--version <version>", "its version (default: made from the value)")
    .option("--digest-only", "send the value's digest and not the value")
    .option(
      "--valid-for <duration>",
      "it turns suspect if not observed again by then",
      parseDuration,
    )
    .option("--expect-generation <n>", "refuse if it is at another generation", parseCount)
    .option("--event-id <id>", "your id for this change, so that a repeat of it changes nothing")
    .option("--suspect <cause>", "it could not be checked")
    .option("--revoke <cause>", "it is withdrawn")
    .action(observe);
}

async function observe(key: string, options: Options): Promise<void> {
  const { source, expectGeneration, eventId } = options;
  const input = await inputOf(key, options);
  const owner = source === undefined ? lineageOf(options).facts : connect().source(source);
  const write = (expectedGeneration: number | undefined): Promise<Answer> =>
    owner.observe({ ...input, expectedGeneration, eventId });
  const answer = await (expectGeneration === undefined
    ? withGeneration(write)
    : write(expectGeneration));
  const { generation, version, status } = answer.observation;
  show(options, answer, () => [
    `${factLabel({ source, key })}@${generation} is ${status} at version ${version}.`,
    ...(answer.staleCount ? [`Revisions that went stale: ${answer.staleCount}.`] : []),
    ...(answer.faulted ? ["The lineage is faulted. Run stillholds doctor."] : []),
  ]);
}

async function inputOf(key: string, options: Options): Promise<ObservationInput> {
  const { version, suspect, revoke, digestOnly, validFor: validForMs } = options;
  const given = await givenJson("value", options.value, options.valueFile);
  const value = given === undefined ? version : given;
  if ([value, suspect, revoke].filter((one) => one !== undefined).length !== 1) {
    throw new UsageError(
      "Give a reading (--value, --value-file or --version), or --suspect, or --revoke: one of the three.",
    );
  }
  if (suspect !== undefined) return { key, status: "suspect", cause: suspect };
  if (revoke !== undefined) return { key, status: "revoked", cause: revoke };
  return toObservation(key, { value, version, digestOnly, validForMs });
}
