import type { Command } from "commander";
import { revisionLabel } from "../../io/arguments.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

type Options = SharedOptions & { idempotencyKey?: string };

export function carryForwardCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("Publish a stale artifact again, if its inputs have the content that it pinned")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--idempotency-key <key>", "makes the command safe to run again")
    .action(carryForward);
}

async function carryForward(id: string, options: Options): Promise<void> {
  const { idempotencyKey } = options;
  const artifact = await lineageOf(options).artifacts.carryForward(id, { idempotencyKey });
  show(options, { artifact }, () => [`${revisionLabel(artifact)} is ${artifact.status}.`]);
}
