import { logError } from "../log.ts";
import type { ObjectContext } from "./context.ts";
import type { Shipper } from "./shipper.ts";
import { scalar } from "./statements.ts";

/**
 * Has an object find out, before it answers anything, whether its store was put back to an older
 * state. If it went back alone, D1 is ahead of it. If D1 went back with it, only the operator can
 * say so, by giving the service a new restore id.
 *
 * @param onRolledBack Runs in a transaction, once for each new restore id.
 */
export function checkForRollback(
  context: ObjectContext,
  shipper: Shipper,
  onRolledBack: () => void,
): void {
  const { restoreId, comparesOnLoad } = context.ports;
  if (restoreId === undefined && !comparesOnLoad) return;
  context.checkStore = async () => {
    const known = "select 1 from stream where restore_id = ?";
    if (restoreId !== undefined && scalar(context, known, restoreId) === null) {
      context.upkeep(() => {
        context.sql.exec("update stream set restore_id = ?", restoreId);
        onRolledBack();
      });
    }
    // Decisions go on while D1 is down, and the next shipment makes the same comparison.
    if (comparesOnLoad)
      await shipper
        .compare()
        .catch((error) => logError("d1_failed", error, { name: context.name }));
    context.checkStore = undefined;
  };
}
