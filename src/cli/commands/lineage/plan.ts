import type { Command } from "commander";
import { revisionOf, wordedLabel } from "../../io/arguments.ts";
import { diffRows } from "../../io/diffs.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { labelled } from "../../io/output.ts";
import { lineageOf, showWorded } from "../../io/service.ts";

export function planCommand(command: Command): void {
  command
    .arguments("[id[@revision]]")
    .description("Show what to redo, and what can be kept: in all, or around one artifact")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--key <key>", "only what this fact made stale")
    .action(plan);
}

async function plan(
  which: string | undefined,
  options: SharedOptions & { key?: string },
): Promise<void> {
  const lineage = lineageOf(options);
  const { id, revision } = which && /@\d+$/.test(which) ? revisionOf(which) : { id: which };
  const reconciliation = await lineage.reconciliation({ key: options.key, around: id, revision });
  const { items, reusable, faulted } = reconciliation;
  await showWorded(lineage, options, reconciliation, (textOf) => [
    ...(faulted ? ["The lineage is faulted, so this may be incomplete. Recover it first."] : []),
    ...(items.length === 0 ? ["There is nothing to redo."] : []),
    ...items.flatMap(({ action, artifact, reason, cause, path, canCarryForward }, index) => [
      `${index + 1}. ${action} ${wordedLabel(artifact, textOf)}`,
      ...labelled([
        ["because", reason],
        ...diffRows([cause]),
        [
          "through",
          path
            .slice(1)
            .map((ref) => wordedLabel(ref, textOf))
            .join(" < "),
        ],
        [
          "or",
          canCarryForward && "run carry-forward on it: its inputs have the content that it pinned",
        ],
      ]),
    ]),
    ...(reusable.length > 0
      ? [`Keep ${reusable.map((ref) => wordedLabel(ref, textOf)).join(", ")}.`]
      : []),
  ]);
}
