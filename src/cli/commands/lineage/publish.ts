import { describeChange } from "#core/describe.ts";
import { artifactInput } from "#core/schemas/artifact.ts";
import { timestamp } from "#core/time.ts";
import { validate } from "#core/validate.ts";
import {
  jsonOption,
  numbered,
  revisionLabel,
  revisionOf,
  sourceFactOf,
} from "../../io/arguments.ts";
import { EXIT } from "../../io/errors.ts";
import { lineageOf, type Shared, show } from "../../io/session.ts";

interface Options extends Shared {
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

export async function publish(id: string, options: Options): Promise<void> {
  const { on = [], onSource = [], onArtifact = [], expiresIn, idempotencyKey } = options;
  // Pinning whatever is current would hide a change between the read and this command.
  const pin = (text: string) => numbered(text, "KEY@GENERATION, with the generation that you read");
  const input = validate(artifactInput, {
    id,
    kind: options.kind,
    payload: (await jsonOption("payload", options.payload, options.payloadFile)) ?? null,
    dependencies: [
      ...on.map(pin).map(([key, generation]) => ({ key, generation })),
      ...onSource.map(pin).map(([name, generation]) => ({ ...sourceFactOf(name), generation })),
      ...onArtifact.map(revisionOf).map(({ id, revision }) => ({ artifact: id, revision })),
    ],
    effects: await jsonOption("effects", options.effects),
    action: options.action,
    expiresAt: expiresIn && timestamp(Date.now() + expiresIn),
    expectedRevision: options.expectRevision,
  });
  const artifact = await lineageOf(options).artifacts.publish(input, { idempotencyKey });
  if (artifact.status === "stale") process.exitCode = EXIT.failed;
  const why = artifact.cause ? `: ${describeChange(artifact.cause)}` : "";
  show(options, { artifact }, () => [`${revisionLabel(artifact)} is ${artifact.status}${why}.`]);
}
