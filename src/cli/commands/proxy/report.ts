import type { Command } from "commander";
import type { ShadowReport } from "#proxy/report.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { columns, show } from "../../io/output.ts";

export function reportCommand(command: Command): void {
  command
    .description("Say what shadow mode would have denied on this machine, and why")
    .addOption(jsonOption())
    .addOption(lineageOption("only the writes of this lineage"))
    .option("--clear", "then forget those writes, to start a new count")
    .action(report);
}

async function report(options: SharedOptions & { clear?: boolean }): Promise<void> {
  const { reportOn } = await import("#proxy/report.ts");
  const { shadowRecords, clearShadowRecords } = await import("./files.ts");
  const found = reportOn(shadowRecords(options.lineage));
  show(options, found, () => reportLines(found));
  if (options.clear) clearShadowRecords(options.lineage);
}

export function reportLines({ writes, wouldDeny, causes }: ShadowReport): string[] {
  const headline = `Shadow mode saw ${writes} ${writes === 1 ? "write" : "writes"}, and would have denied ${wouldDeny}.`;
  if (causes.length === 0) return [headline];
  const rows = causes.map(({ writes, tool, reason, read = "", part }) => [
    String(writes),
    tool,
    reason,
    read,
    part === "" ? "(all of it)" : (part ?? ""),
  ]);
  const excuses = [...new Set(causes.flatMap(({ excuse }) => excuse ?? []))];
  return [
    headline,
    "",
    ...columns([["WRITES", "TOOL", "WHY", "READ", "PART"], ...rows]),
    ...(excuses.length > 0
      ? [
          "",
          "To excuse a part for every write, put its line under reads. To excuse it for one, use restsOn.",
        ]
      : []),
    ...excuses.map((line) => `  ${line}`),
  ];
}
