import { bug, LINEAGE } from "./bug.mjs";

/** Restores, deletion and sweeps. */
export const BACKUPS = [
  bug("promise 2", "give a generation twice after a restore", `${LINEAGE}/backup/restore.ts`, "    leapGenerations(context);\n", "", { needs: ["restores"] }),
  bug("promise 2", "give a revision number twice after a restore", `${LINEAGE}/backup/restore.ts`, "    leapRevisions(context);\n", "", { needs: ["restores"] }),
  bug("promise 2", "give a generation twice after a deletion", `${LINEAGE}/cleanup/remove.ts`, "    raiseFloorAboveFacts(context);\n", "", { needs: ["deletion"] }),
  bug("promise 6", "ignore the value of a fact known by its digest", `${LINEAGE}/facts/store-fact.ts`, "export function storeMissingValue(context: LineageContext, fact: FactRow, value: string): void {", "export function storeMissingValue() {}\nfunction unused(context, fact, value) {", { needs: ["restores"] }),
  bug("promise 1", "allow an Idempotency-Key again after a restore", `${LINEAGE}/gate/gate-order.ts`, "  requestUsed,\n", "", { needs: ["restores"] }),
  bug("promise 1", "read no onceKey back from history", `${LINEAGE}/backup/replay.ts`, "if (onceKey !== undefined) saveOnceKey", "if (false) saveOnceKey", { needs: ["restores"] }),
  bug("promise 1", "delete used onceKeys with their lineage", `${LINEAGE}/cleanup/remove.ts`, "  \"once_keys\",\n", "", { needs: ["deletion"] }),
  bug("promise 2", "read no change back from history", `${LINEAGE}/backup/replay.ts`, "replayFact(context, observation.parse(data));", "", { needs: ["restores"] }),
  bug("promise 4", "trust restored facts without a reading", `${LINEAGE}/backup/restore.ts`, "suspectOwnFacts(context, \"The lineage was restored, and may have missed a change.\");", "", { needs: ["restores"] }),
  bug("settling", "restore past what retention has dropped", `${LINEAGE}/backup/restore.ts`, "whole: place?.seq === seq && place.hash === hash", "whole: checkpoint !== undefined || (place?.seq === seq && place.hash === hash)", { needs: ["restores", "days", "retention"] }),
  bug("promise 6", "sweep a revision too early", `${LINEAGE}/cleanup/sweep-revisions.ts`, "finishedAt(context, row) + KEPT_MS.revision", "finishedAt(context, row)", { needs: ["days"] }),
];
