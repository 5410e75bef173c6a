import type { Command } from "commander";
import { revisionLabel } from "../../io/arguments.ts";
import { diffRows } from "../../io/diffs.ts";
import { jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { labelled, show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

export function planCommand(command: Command): void {
  command
    .description("Show what to redo, and what can be kept")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--key <key>", "only what this fact made stale")
    .action(plan);
}

async function plan(options: SharedOptions & { key?: string }): Promise<void> {
  const reconciliation = await lineageOf(options).reconciliation({ key: options.key });
  const { items, reusable, faulted } = reconciliation;
  show(options, reconciliation, () => [
    ...(faulted ? ["The lineage is faulted, so this may be incomplete. Recover it first."] : []),
    ...(items.length === 0 ? ["There is nothing to redo."] : []),
    ...items.flatMap(({ action, artifact, reason, cause, path, canCarryForward }, index) => [
      `${index + 1}. ${action} ${revisionLabel(artifact)}`,
      ...labelled([
        ["because", reason],
        ...diffRows([cause]),
        ["through", path.slice(1).map(revisionLabel).join(" < ")],
        ["or", canCarryForward && "carry it forward: its inputs have the content that it pinned"],
      ]),
    ]),
    ...(reusable.length > 0 ? [`Keep ${reusable.map(revisionLabel).join(", ")}.`] : []),
  ]);
}
