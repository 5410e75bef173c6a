import type { Command } from "commander";
import { revisionLabel, revisionOf } from "../../io/arguments.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

export function retireCommand(command: Command): void {
  command
    .arguments("<id@revision>")
    .description("Retire a revision, so that it allows nothing more")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--reason <text>", "why, for history")
    .action(retire);
}

async function retire(which: string, options: SharedOptions & { reason?: string }): Promise<void> {
  const { artifacts } = lineageOf(options);
  const artifact = await artifacts.retire(revisionOf(which), options.reason || undefined);
  show(options, { artifact }, () => [
    `${revisionLabel(artifact)} is retired, and its leases with it.`,
  ]);
}
