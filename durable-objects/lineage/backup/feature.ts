import type { OperationsCalls } from "#core/calls/backup.ts";
import { KEPT_MS } from "#core/limits.ts";
import type { Handlers, Job } from "#platform/object/host.ts";
import { scalar } from "#platform/object/statements.ts";
import { remove } from "../cleanup/remove.ts";
import { graphSweep } from "../cleanup/sweep-graph.ts";
import { leaseSweep } from "../cleanup/sweep-leases.ts";
import type { Feature, LineageContext } from "../context.ts";
import { catchUpJob, noteDivergence } from "./catch-up.ts";
import { exportPage } from "./export.ts";
import { restorePage } from "./restore.ts";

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
