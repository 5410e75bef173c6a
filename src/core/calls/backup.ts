import type * as B from "../schemas/backup.ts";
import type { Nothing } from "./call.ts";

/** The Lineage object's calls for its upkeep. */
export interface OperationsCalls {
  exportPage(input: B.BackupQuery): B.BackupPage;
  restorePage(input: B.LineageRestoreInput): B.LineageRestoreAnswer;
  remove(input: Nothing): { deleted: true };
}
