import type { Command } from "commander";
import { count } from "#claims/text.ts";
import type { DoctorFinding } from "#client/index.ts";
import { EXIT } from "../../io/errors.ts";
import { jsonOption, narrowedByLineage, type SharedOptions } from "../../io/options.ts";
import { type Line, labelled, show } from "../../io/output.ts";
import { connect } from "../../io/service.ts";

export function doctorCommand(command: Command): void {
  narrowedByLineage(command, "ask this lineage only")
    .description("Name what is wrong with the service, and how to mend it")
    .addOption(jsonOption())
    .option("--source <name>", "ask this source only")
    .action(doctor);
}

function describe({ code, lineage, source, detail, since, fix, needs }: DoctorFinding): Line[] {
  const subject = lineage ? `lineage ${lineage}` : source ? `source ${source}` : "service";
  return [
    `${subject}: ${code}`,
    ...labelled([
      ["what", detail],
      ["since", since],
      ["fix", fix],
      ["needs", needs],
    ]),
    "",
  ];
}

async function doctor(options: SharedOptions & { source?: string }): Promise<void> {
  const diagnosis = await connect().operations.doctor(options);
  const { healthy, problems, checked, denied } = diagnosis;
  if (!healthy) process.exitCode = EXIT.failed;
  show(options, diagnosis, () => [
    ...problems.flatMap(describe),
    `${healthy ? "Healthy" : count(problems.length, "problem")}. ` +
      `Checked ${count(checked.lineages, "lineage")} and ${count(checked.sources, "source")}.`,
    ...(checked.all ? [] : ["There are more. Ask one with --lineage or --source."]),
    ...(denied
      ? [`The last hour had ${count(denied.count, "denial")}. To see why: stillholds overview`]
      : []),
  ]);
}
