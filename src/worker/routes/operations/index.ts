import type { Route } from "../../http/route.ts";
import { deleteLineageRoute } from "./delete.ts";
import { explainRoute } from "./explain.ts";
import { exportLineageRoute } from "./export.ts";
import { findDecisionsRoute } from "./find-decisions.ts";
import { listDecisionsRoute } from "./list-decisions.ts";
import { restoreLineageRoute } from "./restore.ts";
import { serviceStatusRoute } from "./status.ts";

export const operationsRoutes: Route[] = [
  serviceStatusRoute,
  listDecisionsRoute,
  findDecisionsRoute,
  explainRoute,
  exportLineageRoute,
  restoreLineageRoute,
  deleteLineageRoute,
];
