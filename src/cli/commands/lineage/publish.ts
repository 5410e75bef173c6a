import { type Command, Option } from "commander";
import { describeChange } from "#core/describe.ts";
import { artifactInput, COMPLETENESS, type Completeness } from "#core/schemas/artifact.ts";
import type { Narrowing } from "#core/schemas/narrowing.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import { worded } from "#core/synced-claim.ts";
import { timestamp } from "#core/time.ts";
import { validate } from "#core/validate.ts";
import {
  givenJson,
  numbered,
  revisionLabel,
  revisionOf,
  sourceFactOf,
} from "../../io/arguments.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  parseCount,
  parseDuration,
  repeated,
  type SharedOptions,
} from "../../io/options.ts";
import { lineageOf, showWorded } from "../../io/service.ts";
import { digestsOf } from "../gate/bound-files.ts";
import {
  afterDashes,
  type EffectOptions,
  effectOf,
  type TargetOptions,
  withEffect,
  withTarget,
} from "../gate/effect.ts";

interface Options extends SharedOptions, EffectOptions, TargetOptions {
  completeness?: Completeness;
  onArtifact?: string[];
  payload?: string;
  payloadFile?: string;
  effects?: string;
  kind: string;
  action?: string;
  expiresIn?: number;
  expectRevision?: number;
  idempotencyKey?: string;
}

type FactPin = FactRef & Narrowing & { generation: number };
type PinFlag = "on" | "on-source" | "fields" | "except" | "while";

export function publishCommand(command: Command): void {
  // A narrowing belongs to the pin before it, so these flags are kept in the order they were typed.
  const typed: [PinFlag, string][] = [];
  const inOrder = (flag: PinFlag) => (text: string) => typed.push([flag, text]);
  command
    .arguments("<id> [command...]")
    .description("Publish a revision that rests on the facts you read, for the command after --")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--on <key@generation>", "pin a fact (repeatable)", inOrder("on"))
    .option(
      "--on-source <source/key@generation>",
      "pin a source's fact (repeatable)",
      inOrder("on-source"),
    )
    .option("--except <pointers>", "the pin before this ignores these parts", inOrder("except"))
    .option("--fields <pointers>", "the pin before this is on these parts only", inOrder("fields"))
    .option("--while <cel>", "the pin before this holds while this is true", inOrder("while"))
    .option("--on-artifact <id@revision>", "pin a revision (repeatable)", repeated)
    .option("--payload <json>", "its payload (default: null)")
    .option("--payload-file <file>", "its payload, from a JSON file (- is standard input)")
    .option("--effects <json>", "the only effects that it allows: [{effect, target, operation}]")
    .addOption(
      new Option("--completeness <level>", "how surely the pins are all that it rests on").choices(
        COMPLETENESS,
      ),
    )
    .option("--kind <kind>", "what it is", "plan")
    .option("--action <action>", "when stale: replan, recompute, block, notify or human")
    .option("--expires-in <duration>", "retire it after this time", parseDuration)
    .option("--expect-revision <n>", "refuse if the latest revision is another", parseCount)
    .option("--idempotency-key <key>", "makes the command safe to run again");
  withTarget(withEffect(command)).action(async (id: string, words: string[], options: Options) =>
    publish(id, pinsOf(typed), await effectsOf(afterDashes(words), options, command), options),
  );
}

/** The only effects that the revision allows: those of `--effects`, and the command's. */
async function effectsOf(words: string[], options: Options, command: Command): Promise<unknown> {
  const listed = await givenJson("effects", options.effects);
  const effect = effectOf(words, options, await digestsOf(options.file ?? [], words));
  const { target, operation } = options;
  if (effect !== undefined) return [listed ?? [], { effect, target, operation }].flat();
  if (["target", "operation"].some((name) => command.getOptionValueSource(name) === "cli"))
    throw new UsageError("--target and --operation go with a command after --, or with --effect.");
  return listed;
}

function pinsOf(typed: [PinFlag, string][]): FactPin[] {
  const pins: FactPin[] = [];
  for (const [flag, text] of typed) {
    const last = pins.at(-1);
    if (flag === "on" || flag === "on-source") {
      // Pinning whatever is current would hide a change between the read and this command.
      const [key, generation] = numbered(text, "KEY@GENERATION, with the generation that you read");
      pins.push({ ...(flag === "on" ? { key } : sourceFactOf(key)), generation });
    } else if (!last) {
      throw new UsageError(`Put --${flag} after the --on or --on-source that it narrows.`);
    } else if (flag !== "while") {
      last[flag] = [...(last[flag] ?? []), ...text.split(/, *(?=\/)/)];
    } else if (last.while === undefined) last.while = text;
    else throw new UsageError(`${last.key} has two --while conditions. Join them with &&.`);
  }
  return pins;
}

async function publish(
  id: string,
  pins: FactPin[],
  effects: unknown,
  options: Options,
): Promise<void> {
  const { onArtifact = [], expiresIn, idempotencyKey } = options;
  const input = validate(artifactInput, {
    id,
    kind: options.kind,
    payload: (await givenJson("payload", options.payload, options.payloadFile)) ?? null,
    dependencies: [
      ...pins,
      ...onArtifact.map(revisionOf).map(({ id, revision }) => ({ artifact: id, revision })),
    ],
    completeness: options.completeness,
    effects,
    action: options.action,
    expiresAt: expiresIn && timestamp(Date.now() + expiresIn),
    expectedRevision: options.expectRevision,
  });
  const artifact = await lineageOf(options).artifacts.publish(input, { idempotencyKey });
  if (artifact.status === "stale") process.exitCode = EXIT.failed;
  await showWorded(lineageOf(options), options, { artifact }, (textOf) => {
    const why = artifact.cause ? `: ${describeChange(worded(artifact.cause, textOf))}` : "";
    return [`${revisionLabel(artifact)} is ${artifact.status}${why}.`];
  });
}
