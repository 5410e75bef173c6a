import { Argument, type Command } from "commander";
import { OUTCOMES, type Outcome } from "#core/schemas/lease.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

interface Options extends SharedOptions {
  note?: string;
}

export function outcomeCommand(command: Command): void {
  command
    .argument("<lease>")
    .addArgument(new Argument("<outcome>").choices(OUTCOMES))
    .description("Report what became of an effect that was allowed")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--note <text>", "how you know")
    .action(report);
}

async function report(id: string, outcome: Outcome, options: Options): Promise<void> {
  const lease = await lineageOf(options).leases.report(id, outcome, options.note || undefined);
  show(options, { lease }, () => [
    `The outcome of ${lease.operation} on ${lease.target} is recorded as ${lease.outcome}.`,
    ...(lease.kept
      ? ["This key's word does not let it run again. An approver or an admin must report it too."]
      : []),
  ]);
}
