import type { Command } from "commander";
import { factLabel } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, lineageOption, parseDuration, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

interface Options extends SharedOptions {
  source?: string;
  for?: number;
  reason?: string;
  end?: boolean;
}

export function waiveCommand(command: Command): void {
  command
    .arguments("<key>")
    .description("Let one suspect fact pass for a time")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--source <name>", "the fact's source, if it has one")
    .option("--for <duration>", "for how long, a day at most", parseDuration)
    .option("--reason <text>", "why")
    .option("--end", "end the waiver now")
    .action(waive);
}

async function waive(key: string, options: Options): Promise<void> {
  const { source, for: forMs, reason, end } = options;
  const { facts } = lineageOf(options);
  const name = factLabel({ source, key });
  if (end && forMs === undefined) {
    const answer = await facts.endWaiver({ source, key });
    show(options, answer, () => [`${name} ${answer.ended ? "is no longer" : "was not"} waived.`]);
    return;
  }
  if (end || forMs === undefined || !reason)
    throw new UsageError("Give --for and --reason to grant a waiver, or --end alone to end one.");
  const waiver = await facts.waive({ source, key, forMs, reason });
  show(options, { waiver }, () => [
    `${name} passes at declared assurance until ${waiver.until}, or until it is read again.`,
  ]);
}
