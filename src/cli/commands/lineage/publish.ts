import type { Command } from "commander";
import { describeChange } from "#core/describe.ts";
import { artifactInput } from "#core/schemas/artifact.ts";
import { timestamp } from "#core/time.ts";
import { validate } from "#core/validate.ts";
import {
  givenJson,
  numbered,
  revisionLabel,
  revisionOf,
  sourceFactOf,
} from "../../io/arguments.ts";
import { EXIT } from "../../io/errors.ts";
import {
  jsonOption,
  lineageOption,
  parseCount,
  parseDuration,
  repeated,
  type SharedOptions,
} from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

interface Options extends SharedOptions {
  on?: string[];
  onSource?: string[];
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

export function publishCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("Publish a revision that rests on the facts you read")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--on <key@generation>", "pin a fact (repeatable)", repeated)
    .option("--on-source <source/key@generation>", "pin a source's fact (repeatable)", repeated)
    .option("--on-artifact <id@revision>", "pin a revision (repeatable)", repeated)
    .option("--payload <json>", "its payload (default: null)")
    .option("--payload-file <file>", "its payload, from a JSON file (- is standard input)")
    .option("--effects <json>", "the only effects that it allows: [{effect, target, operation}]")
    .option("--kind <kind>", "what it is", "plan")
    .option("--action <action>", "when stale: replan, recompute, block, notify or human")
    .option("--expires-in <duration>", "retire it after this time", parseDuration)
    .option("--expect-revision <n>", "refuse if the latest revision is another", parseCount)
    .option("--idempotency-key <key>", "makes the command safe to run again")
    .action(publish);
}

async function publish(id: string, options: Options): Promise<void> {
  const { on = [], onSource = [], onArtifact = [], expiresIn, idempotencyKey } = options;
  // Pinning whatever is current would hide a change between the read and this command.
  const pin = (text: string) => numbered(text, "KEY@GENERATION, with the generation that you read");
  const input = validate(artifactInput, {
    id,
    kind: options.kind,
    payload: (await givenJson("payload", options.payload, options.payloadFile)) ?? null,
    dependencies: [
      ...on.map(pin).map(([key, generation]) => ({ key, generation })),
      ...onSource.map(pin).map(([name, generation]) => ({ ...sourceFactOf(name), generation })),
      ...onArtifact.map(revisionOf).map(({ id, revision }) => ({ artifact: id, revision })),
    ],
    effects: await givenJson("effects", options.effects),
    action: options.action,
    expiresAt: expiresIn && timestamp(Date.now() + expiresIn),
    expectedRevision: options.expectRevision,
  });
  const artifact = await lineageOf(options).artifacts.publish(input, { idempotencyKey });
  if (artifact.status === "stale") process.exitCode = EXIT.failed;
  const why = artifact.cause ? `: ${describeChange(artifact.cause)}` : "";
  show(options, { artifact }, () => [`${revisionLabel(artifact)} is ${artifact.status}${why}.`]);
}
