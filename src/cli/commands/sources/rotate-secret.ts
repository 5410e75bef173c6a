import { Stillholds } from "#client/index.ts";
import { type OutputOptions, output, secretLines } from "./output.ts";

export async function rotateSecret(
  name: string,
  options: OutputOptions & { overlap?: number },
): Promise<void> {
  const source = new Stillholds().source(name);
  const answer = await source.rotateSecret({ overlapMs: options.overlap });
  output(options, answer, [
    ...secretLines(source, answer.webhookSecret),
    `The old secret works until ${answer.overlapUntil}.`,
  ]);
}
