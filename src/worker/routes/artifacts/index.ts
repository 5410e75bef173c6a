import type { Route } from "../../http/route.ts";
import { batchRoute } from "./batch.ts";
import { carryForwardRoute } from "./carry-forward.ts";
import { getArtifactRoute } from "./get.ts";
import { getGraphRoute } from "./graph.ts";
import { listArtifactsRoute } from "./list.ts";
import { publishRoute } from "./publish.ts";
import { getReconciliationRoute } from "./reconciliation.ts";
import { retireRoute } from "./retire.ts";

export const artifactRoutes: Route[] = [
  publishRoute,
  batchRoute,
  listArtifactsRoute,
  getArtifactRoute,
  retireRoute,
  carryForwardRoute,
  getGraphRoute,
  getReconciliationRoute,
];
