import type { OperationsCalls } from "../../../src/core/calls/operations.ts";
import { KEPT_MS } from "../../../src/core/operations/limits.ts";
import type { Handlers, Job } from "../../../src/platform/object/host.ts";
import { scalar } from "../../../src/platform/object/statements.ts";
import type { Feature, LineageContext } from "../context.ts";
import { catchUpJob, noteDivergence } from "./catch-up.ts";
import { exportPage } from "./export.ts";
import { remove } from "./remove.ts";
import { restorePage } from "./restore.ts";
import { graphSweep } from "./sweep-graph.ts";
import { leaseSweep } from "./sweep-leases.ts";

const calls: Handlers<LineageContext, OperationsCalls> = { exportPage, restorePage, remove };

const abandonedRestoreJob: Job<LineageContext> = {
  name: "abandoned-restore",
  dueAt: (context) =>
    scalar(
      context,
      "select at + ? from staged_pages order by id desc limit 1",
      KEPT_MS.abandonedRestore,
    ),
  run: (context) => void context.sql.exec("delete from staged_pages"),
};

export const operationsFeature: Feature = {
  calls,
  jobs: [catchUpJob, leaseSweep, graphSweep, abandonedRestoreJob],
  onEvent: noteDivergence,
};
