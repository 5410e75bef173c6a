import { toObservation, withGeneration } from "#client/reading.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import { factLabel, jsonOption } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { connect, lineageOf, type Shared, show } from "../../io/session.ts";

interface Options extends Shared {
  source?: string;
  value?: string;
  valueFile?: string;
  version?: string;
  digestOnly?: boolean;
  validFor?: number;
  expectGeneration?: number;
  suspect?: string;
  revoke?: string;
}

type Answer = {
  observation: Observation;
  changed: boolean;
  staleCount?: number;
  faulted?: boolean;
};

export async function observe(key: string, options: Options): Promise<void> {
  const { source, expectGeneration } = options;
  const input = await inputOf(key, options);
  const owner = source === undefined ? lineageOf(options).facts : connect().source(source);
  const write = (expectedGeneration: number | undefined): Promise<Answer> =>
    owner.observe({ ...input, expectedGeneration });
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
  const given = await jsonOption("value", options.value, options.valueFile);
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
