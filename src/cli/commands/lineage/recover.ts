import type { Command } from "commander";
import { EXIT } from "../../io/errors.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

export function recoverCommand(command: Command): void {
  command
    .arguments("[lineage]")
    .description("Recompute a faulted lineage, and open its gates again")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .action(recover);
}

async function recover(name: string | undefined, options: SharedOptions): Promise<void> {
  const lineage = lineageOf({ lineage: name ?? options.lineage });
  const recovery = await lineage.recover();
  if (!recovery.done) process.exitCode = EXIT.failed;
  show(options, recovery, () => [
    recovery.done
      ? `${lineage.name} is healthy, in epoch ${recovery.epoch}.`
      : `${lineage.name} is still faulted. Run stillholds doctor --lineage ${lineage.name}.`,
  ]);
}
