import type { Route } from "../../http/route.ts";
import { publishRoute } from "./publish.ts";
import { batchRoute } from "./batch.ts";
import { listArtifactsRoute } from "./list.ts";
import { getArtifactRoute } from "./get.ts";
import { retireRoute } from "./retire.ts";
import { carryForwardRoute } from "./carry-forward.ts";
import { getGraphRoute } from "./graph.ts";
import { getReconciliationRoute } from "./reconciliation.ts";

export const artifactRoutes: Route[] = [publishRoute, batchRoute, listArtifactsRoute, getArtifactRoute, retireRoute, carryForwardRoute, getGraphRoute, getReconciliationRoute];
