import { count } from "#claims/text.ts";
import type { DoctorFinding } from "#client/index.ts";
import { EXIT } from "../../io/errors.ts";
import { connect, labelled, type Shared, show } from "../../io/session.ts";

function describe({ code, lineage, source, detail, since, fix }: DoctorFinding): string[] {
  const subject = lineage ? `lineage ${lineage}` : source ? `source ${source}` : "service";
  return [
    `${subject}: ${code}`,
    ...labelled([
      ["what", detail],
      ["since", since],
      ["fix", fix],
    ]),
    "",
  ];
}

export async function doctor(options: Shared & { source?: string }): Promise<void> {
  const diagnosis = await connect().operations.doctor(options);
  const { healthy, problems, checked } = diagnosis;
  if (!healthy) process.exitCode = EXIT.failed;
  show(options, diagnosis, () => [
    ...problems.flatMap(describe),
    `${healthy ? "Healthy" : count(problems.length, "problem")}. ` +
      `Asked ${count(checked.lineages, "lineage")} and ${count(checked.sources, "source")}.`,
    ...(checked.all ? [] : ["There are more. Ask one with --lineage or --source."]),
  ]);
}
