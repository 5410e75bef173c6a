import { EXIT } from "../../io/errors.ts";
import { lineageOf, type Shared, show } from "../../io/session.ts";

export async function recover(name: string | undefined, options: Shared): Promise<void> {
  const lineage = lineageOf({ lineage: name ?? options.lineage });
  const recovery = await lineage.recover();
  if (!recovery.done) process.exitCode = EXIT.failed;
  show(options, recovery, () => [
    recovery.done
      ? `${lineage.name} is healthy, in epoch ${recovery.epoch}.`
      : `${lineage.name} is still faulted. Run stillholds doctor --lineage ${lineage.name}.`,
  ]);
}
