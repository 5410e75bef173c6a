import { revisionLabel } from "../../io/arguments.ts";
import { labelled, lineageOf, type Shared, show } from "../../io/session.ts";

export async function plan(options: Shared): Promise<void> {
  const reconciliation = await lineageOf(options).reconciliation();
  const { items, reusable, faulted } = reconciliation;
  show(options, reconciliation, () => [
    ...(faulted ? ["The lineage is faulted, so this may be incomplete. Recover it first."] : []),
    ...(items.length === 0 ? ["There is nothing to redo."] : []),
    ...items.flatMap(({ action, artifact, reason, path, canCarryForward }, index) => [
      `${index + 1}. ${action} ${revisionLabel(artifact)}`,
      ...labelled([
        ["because", reason],
        ["through", path.slice(1).map(revisionLabel).join(" < ")],
        ["or", canCarryForward && "carry it forward: its inputs have the content that it pinned"],
      ]),
    ]),
    ...(reusable.length > 0 ? [`Keep ${reusable.map(revisionLabel).join(", ")}.`] : []),
  ]);
}
